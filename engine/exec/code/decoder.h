#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "engine/exec/code/code.h"
#include "engine/exec/code/types.h"
#include "engine/exec/observer.h"
#include "engine/isa/spelled.h"
#include "engine/lower/program.h"

namespace warpsight::exec {

using isa::Opcode;

/// How a handler sees an operand. Float and Double differ from Word and Pair in taking a folded `neg` or `abs`.
enum class Shape : u8 { Predicate, Word, Pair, Quad, Float, Double };

constexpr Shape shape_of(Type type) {
  if (type == Type::Pred) return Shape::Predicate;
  if (type == Type::F32) return Shape::Float;
  if (type == Type::F64) return Shape::Double;
  return bits_of(type) <= 32 ? Shape::Word : bits_of(type) == 64 ? Shape::Pair : Shape::Quad;
}

constexpr unsigned rows_of(Shape shape) {
  return shape == Shape::Quad ? 4 : shape == Shape::Pair || shape == Shape::Double ? 2 : 1;
}

/// A function of one lane's values, made into a handler by `of` (lanewise.h). Its operands are the result, then the
/// sources.
struct Lanewise {
  Handler handler = nullptr;
  Shape result = Shape::Word;
  u8 arity = 0;
  std::array<Shape, 5> sources{};
};

/// An address operand. A 32-bit base has a literal 0 as its high row.
struct Pointer {
  Ref low = 0, high = 0;
  s64 offset = 0;
};

enum class Effect : u8 {
  Pure,    ///< Touches only the warp's registers, so it may run ahead of its time.
  Timed,   ///< Touches memory, or otherwise depends on the moment.
  Steers,  ///< May change the path, wait, or read the clock.
};

/// Turns operations into Ops. An instruction's decoding function takes each modifier that it understands; one that is
/// left over makes the instruction unsupported, so nothing is ignored by accident.
class Decoder {
 public:
  Decoder(const lower::Program& program, const Symbols& symbols, DecodeOptions options)
      : program_(program), symbols_(symbols), options_(options) {}
  Code decode_program() &&;

  // The mnemonic. A modifier is given as PTX spells it, such as "ftz"; the compiler looks it up in engine/isa's table.
  using Modifiers = std::initializer_list<isa::SpelledModifier>;
  Opcode opcode() const { return mnemonic().opcode(); }
  /// Returns whether the instruction has `modifier`, and marks it as understood.
  bool take(isa::SpelledModifier modifier);
  /// Takes whichever of `modifiers` is written first, and returns its index among them.
  std::optional<unsigned> take_any(Modifiers modifiers);
  /// The same, but the instruction is unsupported if it has none of them.
  unsigned take_one(Modifiers modifiers);
  /// Takes those of `modifiers` that are there. For those that change no result.
  void ignore(Modifiers modifiers);
  /// Takes the next modifier of `category`. Returns Modifier::Unknown if there is none left.
  isa::Modifier take_next(isa::Category category);
  /// Takes a modifier such as .m16n8k16.
  isa::MatrixShape take_product_shape();
  /// The first type that is not yet taken.
  std::optional<Type> take_any_type();
  Type take_type();
  [[noreturn]] void reject(std::string_view why = {}) const;
  void require(bool condition, std::string_view why = {}) const;

  // Operands.
  std::size_t operand_count() const { return operation_->operands.size(); }
  const lower::Operand& operand(std::size_t index) const;
  const lower::Value& value(std::size_t index, std::size_t element = 0) const;
  u64 immediate(std::size_t index) const;
  Ref source(const lower::Value& value, Shape shape = Shape::Word);
  Ref source(std::size_t index, Shape shape = Shape::Word) { return source(value(index), shape); }
  Ref target(const lower::Value& value, Shape shape = Shape::Word);
  Ref target(std::size_t index, Shape shape = Shape::Word) { return target(value(index), shape); }
  /// The `p` of a first operand `d|p`, if there is one.
  Ref second_target();
  Ref literal(u64 bits, Shape shape = Shape::Word);
  Ref literal(const Row& row);
  Ref parameter(u64 offset, unsigned bytes);
  Ref scratch(Shape shape = Shape::Word);
  /// Every element of a vector operand, but for the predicate after a bar.
  std::vector<Ref> sources(std::size_t index, Shape shape = Shape::Word);
  std::vector<Ref> targets(std::size_t index, Shape shape = Shape::Word);
  Pointer pointer(std::size_t index);

  // Output. Every Op gets the operation's guard.
  Op& emit(Handler handler, std::initializer_list<Ref> operands, Effect effect = Effect::Pure, Options options = {});
  /// The handler finds `details` in Op::details.
  template <class T>
  Op& emit_detailed(Handler handler, T details, Effect effect) {
    code_.details.push_back(std::make_shared<const T>(std::move(details)));
    return emit(handler, {}, effect, code_.details.back().get());
  }
  bool is_observed() const { return options_.observed; }
  /// For an instruction that only an observer has to hear of, such as a fence. It emits nothing if there is none.
  void emit_event(SyncEvent::Kind kind);
  /// Applies `function` to the operation's own operands.
  void apply(const Lanewise& function, Options options = {});
  /// Applies it to `sources`, and returns the scratch that holds the result.
  Ref compute(const Lanewise& function, std::initializer_list<Ref> sources, Options options = {});
  void write(Ref target, const Lanewise& function, std::initializer_list<Ref> sources, Options options = {});
  /// Takes back the Ops of the current operation, for a handler that runs them itself.
  std::vector<Op> take_ops();
  void move(Ref target, Ref source, Shape shape = Shape::Word);

  const lower::Instruction& instruction() const { return program_.instructions[index_]; }
  const isa::Instruction& machine_instruction() const { return program_.machine.instructions[index_]; }
  u32 label(const lower::Value& value) const;
  /// Before the load is emitted.
  void note_global_load() {
    code_.instructions.back().loads_global |= code_.instructions.back().first_op == code_.ops.size();
  }
  void note_warpgroup_use() { code_.uses_warpgroups = true; }
  void note_barrier_use() { code_.uses_barriers = true; }
  void note_device_runtime_use() { code_.uses_device_runtime = true; }
  void note_clock_use() { code_.reads_clock = true; }
  void note_reserved_shared_use() { code_.uses_reserved_shared = true; }
  void note_cluster_use() { code_.uses_cluster = true; }

 private:
  const isa::Mnemonic& mnemonic() const { return operation_->mnemonic; }
  /// Takes the first modifier that is not yet taken and that `wanted` accepts, or returns Modifier::Unknown.
  template <class Test>
  isa::Modifier take_first(Test wanted);
  void decode_operation(const lower::Operation& operation);
  Ref plain_source(const lower::Value& value, Shape shape);
  Ref predicate(const lower::Value& value) const;
  Ref register_rows(const lower::Value& value, Shape shape);

  const lower::Program& program_;
  const Symbols& symbols_;
  DecodeOptions options_;
  Code code_;
  std::map<std::pair<u64, unsigned>, Ref> literals_, parameters_;  ///< By value and size.

  u32 index_ = 0;
  Effect effect_ = Effect::Pure;  ///< The instruction's strongest so far.
  const lower::Operation* operation_ = nullptr;
  std::size_t first_op_ = 0;  ///< The current operation's first, in Code::ops.
  Ref guard_ = always;
  u64 taken_ = 0;  ///< Bit N is set once the operation's modifier N is taken.
  u32 scratch_used_ = 0, scratch_predicates_used_ = 0, spare_rows_used_ = 0;
};

/// The decoding function of each opcode. The compiler looks the "add" of `set["add"]` up in engine/isa's table.
class InstructionSet {
 public:
  using Decode = void (*)(Decoder&);

  Decode& operator[](isa::SpelledOpcode opcode) { return functions_[static_cast<unsigned>(opcode.value)]; }
  /// Null if there is none.
  Decode find(Opcode opcode) const { return functions_[static_cast<unsigned>(opcode)]; }

 private:
  std::array<Decode, isa::opcode_table.size()> functions_{};
};

}  // namespace warpsight::exec
