#pragma once

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/lower/ir/form.h"
#include "engine/lower/lower.h"

// What the passes work on: blocks of PTX operations on virtual registers. It can always be read as plain sequential
// code. There are no phi nodes: where values merge, each path copies its own into a register that is not `stable`.

namespace warpsight::lower {

using Reg = std::uint32_t;
using BlockId = std::uint32_t;
inline constexpr std::uint32_t absent = 0xffffffff;

/// One scalar of an operand.
struct Arg {
  enum class Kind : std::uint8_t {
    None,
    Register,   ///< `index`. A predicate is a register of width 1.
    Temporary,  ///< `index`, among those that pass values between the steps of one node.
    Fixed,      ///< `index` is a word that all functions share: the stack pointer, then arguments and results.
    Immediate,
    Special,    ///< `name`.
    Symbol,     ///< `name`, plus `bits`.
    Parameter,  ///< At the offset `bits`.
    Shared,     ///< The address of the shared variable `index`, plus `bits`.
    Frame,      ///< The local address `bits` from the start of the function's frame.
    Block,      ///< `index`.
    Routine,    ///< `index`.
  };

  /// The `operand` of a register that only the scoreboard sees.
  static constexpr std::uint8_t hidden = 0xff;

  Kind kind = Kind::None;
  std::uint8_t width = 32;
  bool negated = false, absolute = false;
  bool written = false;
  bool fresh = false;  ///< Written under a guard, but nothing reads what the other lanes held.
  Operand::Form form = Operand::Form::Scalar;
  std::uint8_t operand = 0;  ///< Which operand it is part of.
  std::uint32_t index = 0;
  std::uint32_t name = 0;  ///< Index into Tables::names. For a register, a video instruction's selector.
  std::uint64_t bits = 0;  ///< For a register in an address, the offset.

  bool is_register() const { return kind == Kind::Register; }
  bool is_immediate() const { return kind == Kind::Immediate; }
  bool is_read() const { return is_register() && !written; }
  bool is_written() const { return is_register() && written; }
  bool is_address() const { return form == Operand::Form::Address; }
  /// Whether it stands for its value with nothing applied.
  bool plain() const { return !negated && !absolute && (name == 0 || !is_register()); }
  /// Takes the value of `other`, keeping its own place in the instruction.
  void assign(const Arg& other);
};

Arg immediate(std::uint64_t bits, unsigned width = 32);
/// The low `width` bits of `bits`, extended by their sign or by zeros.
std::int64_t sign_extended(std::uint64_t bits, unsigned width);
std::uint64_t truncated(std::uint64_t bits, unsigned width);

/// One PTX operation.
struct Step {
  const Form* form = nullptr;
  std::vector<Arg> args;

  /// Whether it is `opcode` with `count` scalar operands.
  bool is(Opcode opcode, std::size_t count) const;
  /// The base of the first address, or null.
  Arg* address();
  const Arg* address() const;
};

/// What becomes one machine instruction or, until selection, a short sequence of them.
struct Node : Step {
  Arg guard;
  std::vector<Step> absorbed;  ///< Run first, and write only temporaries or, in a call, arguments.
  std::string_view machine;    ///< Its machine opcode, once chosen; before selection, a recipe that fusing chose.
  bool uniform = false;        ///< Runs on the uniform datapath.
  std::uint32_t origin = 0;    ///< Index into Tables::origins.

  /// Its machine opcode up to the first dot.
  std::string_view unit() const { return machine.substr(0, machine.find('.')); }
  bool guarded() const { return guard.kind != Arg::Kind::None; }
  bool removed() const { return form == nullptr; }
  void remove() { *this = {}; }
  /// Whether nothing of `result`'s earlier value is left after it.
  bool overwrites(const Arg& result) const { return result.fresh || (!guarded() && !form->accumulates); }
  /// Makes it wait for `source`, which its operations do not name.
  void await(Arg source);
  /// Whether it moves one whole register to another.
  bool is_copy() const;
  /// Whether its results follow from its operands alone.
  bool is_pure() const;

  template <class Visit>
  void each_arg(Visit&& visit) {
    visit_args(*this, visit);
  }
  template <class Visit>
  void each_arg(Visit&& visit) const {
    visit_args(*this, visit);
  }

 private:
  template <class Self, class Visit>
  static void visit_args(Self& self, Visit& visit) {
    if (self.guarded()) visit(self.guard);
    for (auto& step : self.absorbed) {
      for (auto& arg : step.args) visit(arg);
    }
    for (auto& arg : self.args) visit(arg);
  }
};

struct Block {
  std::vector<Node> nodes;  ///< Only the last may change the path. A branch that is always taken is `next` instead.
  BlockId next = absent;    ///< Where control goes after the last node.
  std::uint32_t jump_origin = 0;  ///< Of the branch to `next`, if one turns out to be needed.
  std::uint64_t rank = 0;         ///< `tidy` lays blocks out by it, and leaves room for a few new ones between them.
  bool no_unroll = false;
  bool joins_conditions = false;  ///< Its branch stands for two.
  BlockId join = absent;          ///< Where the paths from its branch meet again.

  /// The last node, if it changes the path.
  const Node* terminator() const;
  Node* terminator();
  /// Adds a node at the end, but before the terminator.
  void append(Node node);
  std::vector<BlockId> successors() const;
  void retarget(BlockId from, BlockId to);
};

/// Where a node came from.
struct Origin {
  const ptx::Function* function = nullptr;
  std::uint32_t line = 0;
  std::uint32_t position = ptx::none;
  bool is_wmma = false;
};

struct SharedVariable {
  Bytes bytes = 0;  ///< 0 for dynamic shared memory.
  std::uint32_t alignment = 1;
  std::string_view name;
  std::uint32_t offset = 0;
};

/// What the functions of one kernel share.
class Tables {
 public:
  explicit Tables(const Options& chosen) : options(chosen) {}

  /// Equal mnemonics share one Form, which lasts as long as the tables.
  const Form* form(SpelledMnemonic mnemonic);
  /// The same for an instruction as the PTX file spells it, which may have unknown words.
  const Form* parsed_form(std::string_view text);
  /// Like `form`, but nothing may move across it.
  const Form* pinned_form(SpelledMnemonic mnemonic);
  const Form* move_form(unsigned width);
  std::uint32_t name_index(std::string_view name);
  /// A copy of `text` that lasts as long as the tables.
  std::string_view keep(std::string_view text) { return names[name_index(text)]; }

  Options options;
  std::deque<std::string> names{""};
  std::vector<Origin> origins;
  std::vector<SharedVariable> shared;
  std::uint32_t fixed_words = 0;
  std::set<std::string> lacking;  ///< See Program::lacking.

 private:
  std::unordered_map<std::string_view, Form> forms_, pinned_forms_;
  std::unordered_map<std::string_view, std::uint32_t> name_indices_;
};

struct RegisterInfo {
  std::uint8_t width = 32;
  /// Written by one unguarded node, which comes before each of its reads on every path.
  bool stable = false;
  bool uniform = false;     ///< Lives in the uniform register file.
  bool recomputed = false;  ///< The machine works it out again wherever it is needed.
  bool in_product = false;  ///< A `wgmma` may still be using it after it has issued.
  /// If set, it holds nothing, and only tells the scoreboard when the low half of that register is ready.
  Reg low_half_of = absent;
  std::uint32_t row = absent;

  unsigned rows() const { return ceil_div(width, 32U); }
};

/// A function.
struct Routine {
  Tables* tables = nullptr;
  const ptx::Function* source = nullptr;
  std::vector<Block> blocks;  ///< Entered at the first, to which nothing branches.
  std::vector<RegisterInfo> registers;
  std::uint32_t frame_bytes = 0, frame_alignment = 16;

  Arg add_register(unsigned width, bool stable = true);
  Arg read(Reg reg) const;
  /// Whether `arg` has the same value wherever it can be named.
  bool is_stable(const Arg& arg) const;
  bool has(Opcode opcode) const;
  /// Returns a Frame address.
  Arg add_frame_slot(std::uint32_t bytes, std::uint32_t alignment);

  /// A node with one operand for each of `args`, except that neighbours marked as Vector are joined.
  Node make(const Form* form, std::vector<Arg> args, std::uint32_t origin) const;
  Node make(SpelledMnemonic mnemonic, std::vector<Arg> args, std::uint32_t origin) const;
  Node make_copy(const Arg& target, const Arg& value, std::uint32_t origin) const;
  /// An instruction that only takes time. The first of `args` is its result.
  Node make_delay(std::string_view machine, std::uint32_t origin, std::vector<Arg> args = {}) const;
  /// Drops removed nodes.
  void sweep();
};

/// `base` as the address `[base + offset]`.
Arg address_at(Arg base, std::int64_t offset = 0);
/// `arg` as an element of a vector operand, for Routine::make. Vectors that follow one another differ in `group`.
Arg in_vector(Arg arg, unsigned group = 0);

}  // namespace warpsight::lower
