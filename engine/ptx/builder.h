#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/ptx/constant.h"
#include "engine/ptx/initializer.h"
#include "engine/ptx/module.h"

namespace warpsight::ptx {

/// What the grammar's actions call to put a module together. Its methods throw std::domain_error for bad input, to
/// which `parse` adds the place.
class Builder {
 public:
  /// Where a declaration belongs.
  enum class Role : std::uint8_t { Variable, Result, Parameter, Prototype };

  Builder(std::string name, std::shared_ptr<const std::string> text);
  Module finish();

  /// The line of the last token.
  std::uint32_t line = 1;

  void version(std::string_view text);
  void target(std::string_view name);
  static void address_size(std::uint64_t bits);
  void source_file(std::uint64_t number, std::string_view path);
  void alias(std::string_view name, std::string_view target);
  void linkage(Linkage linkage) { linkage_ = linkage; }

  void role(Role role) { role_ = role; }
  void begin_declaration(StateSpace space);
  void align(std::uint64_t bytes);
  void vector(std::uint64_t length) { declared_.vector = static_cast<std::uint32_t>(length); }
  void type(std::string_view name) { declared_.type = name; }
  void opaque_type(StateSpace space);
  void pointer() { describes_pointee_ = true; }
  void attribute(std::string_view name);
  void begin_name(std::string_view name, std::uint64_t range);
  void dimension(std::uint64_t length);
  void begin_initializer();
  Initializer& initializer() { return *initializer_; }
  void end_name();

  void begin_function(bool is_kernel);
  void function_name(std::string_view name);
  void number(std::uint64_t value) { numbers_.push_back(value); }
  /// A directive such as `.maxntid`, with the numbers given since the last.
  void tuning(std::string_view directive);
  void end_function(bool defined);
  /// One with no semicolon.
  void end_bare_prototype();

  void open_scope();
  void close_scope() { scope_ = function_.body.parent_scopes[scope_]; }
  void position(const SourcePosition& at, const std::optional<SourcePosition>& inlined_at);
  /// Terms and operands are collected until the operand or the statement that they belong to is complete.
  void term(const Token& token);
  void operand(Operand::Form form);
  /// An address that is followed by `.unified`, which means nothing on one GPU.
  void unified_address(std::string_view suffix);
  void guard(const Token& predicate);
  void statement(Statement::Kind kind, std::string_view text, std::uint32_t first_line);

 private:
  Unit& unit() { return module_.units.front(); }
  bool in_function() const { return scope_ != none; }
  void size_declaration();
  void size_open_parameters();
  std::uint32_t add_position(const SourcePosition& at);

  Module module_;
  Linkage linkage_ = Linkage::Internal;

  Role role_ = Role::Variable;
  Declaration declared_;
  std::uint32_t alignment_ = 0;
  bool managed_ = false, describes_pointee_ = false;
  std::vector<std::uint64_t> dimensions_;
  Variable variable_;
  std::optional<Initializer> initializer_;

  Function function_;
  std::vector<std::uint64_t> numbers_;
  std::uint32_t scope_ = none, guard_ = none, position_ = none;
  std::uint32_t first_term_ = 0, first_operand_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> latest_positions_;
};

}  // namespace warpsight::ptx
