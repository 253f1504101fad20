#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/lower/front/scopes.h"
#include "engine/lower/ir/ir.h"

namespace warpsight::lower {

/// The functions and shared variables of its module that a kernel can reach. Each gets a number when it is first named.
class ReachedParts {
 public:
  ReachedParts(const ptx::Module& of, Tables& into) : module(of), tables(into) {}

  std::uint32_t routine_index(const ptx::Function& function);
  /// `key` is the variable's declaration.
  std::uint32_t shared_index(const void* key, const SharedVariable& variable);
  /// The functions whose address the module takes anywhere: another kernel may have stored it.
  const std::vector<const ptx::Function*>& addressed_functions();

  const ptx::Module& module;
  Tables& tables;
  std::vector<const ptx::Function*> functions;

 private:
  std::unordered_map<const void*, std::uint32_t> indices_;
  std::optional<std::vector<const ptx::Function*>> addressed_;
};

/// Turns one function's statements into blocks of nodes.
class Translator {
 public:
  Translator(ReachedParts& reached, const ptx::Function& function);
  Routine run() &&;

  // For the instructions that become several. Each node gets the origin of the statement.
  void emit(Node node);
  void emit(SpelledMnemonic mnemonic, std::vector<Arg> args);
  /// Returns the new register that `mnemonic` writes.
  Arg compute(SpelledMnemonic mnemonic, unsigned width, std::vector<Arg> sources);
  Arg add_register(unsigned width) { return routine_.add_register(width, false); }
  void copy(const Arg& target, const Arg& value);
  Arg special(std::string_view name);
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  using Words = std::vector<Arg>;

  const ptx::Unit& unit() const { return reached_.module.units[function_.unit]; }

  // translate.cpp
  void set_origin(std::uint32_t line, std::uint32_t position);
  BlockId add_block();
  BlockId block_of(const ptx::Statement& label);
  void enter(BlockId block);
  const Form& present_form();
  void instruction();
  void branch(const Form& form, const Arg& guard);
  void unguarded(const Form& form);
  void choose_cache_operator(Node& node);
  void stack_operation(const Node& node);
  void multimem(Node node);

  // operands.cpp
  std::span<const ptx::Operand> operands() const { return body_.operands_of(*statement_); }
  const ptx::Term& first_term(const ptx::Operand& operand) const;
  Node decode(const Form& form);
  void add_operand(Node& node, const ptx::Operand& operand, std::uint8_t position);
  void add_name(std::vector<Arg>& args, const ptx::Term& term);
  bool add_declared(std::vector<Arg>& args, std::string_view name, std::string_view suffix);
  void add_special_vector(std::vector<Arg>& args, std::string_view name, std::string_view suffix);
  const ptx::Variable* module_variable(std::string_view name) const;
  unsigned element_bytes(std::string_view array) const;
  Arg module_symbol(std::string_view name);
  Arg register_of(const Scopes::Found& found, unsigned element);
  Arg frame_slot(const ptx::Declaration& declared);
  Arg label(std::uint32_t scope, std::string_view name);
  void name_the_space(Node& node, const ptx::Operand& address);

  // calls.cpp
  void receive_parameters();
  void return_results();
  bool parameter_access(const Form& form);
  void load_parameter(const Form& form, const Arg& target, const ptx::Declaration& declared, std::uint64_t offset);
  void store_parameter(const Form& form, const Arg& value, const ptx::Declaration& declared, std::uint64_t offset);
  const Words& words_of(const ptx::Declaration& declared);
  void call();
  void call_builtin(const Arg& symbol, std::span<const ptx::Term> results, std::span<const ptx::Term> arguments);
  const ptx::Declaration* parameter_named(const ptx::Term& term) const;
  std::vector<Arg> call_values(const ptx::Term& term, const ptx::Declaration* formal = nullptr);
  std::vector<Arg> values_of(const ptx::Declaration& declared);
  void send(std::span<const Arg> values);
  void receive(std::span<const Arg> targets);
  Arg fixed_word(std::uint32_t index);

  ReachedParts& reached_;
  Tables& tables_;
  const ptx::Function& function_;
  const ptx::Body& body_;
  Scopes scopes_;
  Routine routine_;

  const ptx::Statement* statement_ = nullptr;
  std::uint32_t origin_ = 0;
  BlockId block_ = 0, return_block_ = absent;
  std::uint64_t entered_ = 0;
  std::unordered_map<const ptx::Statement*, BlockId> label_blocks_;
  std::unordered_map<const ptx::Declaration*, std::unordered_map<std::uint64_t, Reg>> registers_;
  std::unordered_map<const ptx::Declaration*, Arg> addresses_;  ///< Of local variables and of parameters in memory.
  std::unordered_map<const ptx::Declaration*, Words> words_;    ///< Of parameters in registers.
  bool parameters_in_frame_ = false;
};

/// Expands `wmma.load`, `wmma.store` and `wmma.mma`.
void expand_wmma(Translator& out, const Node& node);

}  // namespace warpsight::lower
