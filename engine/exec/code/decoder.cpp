#include "engine/exec/code/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/exec/instructions/families.h"
#include "engine/exec/state/block.h"
#include "engine/exec/vector/vectorized.h"
#include "support/check.h"
#include "support/error.h"

namespace warpsight::exec {
namespace {

using Kind = lower::Value::Kind;

/// Longer runs are cut, so that their lengths fit in Code::Instruction.
constexpr unsigned longest_run = 4096;

void note_row(Code::Instruction& instruction, u32 row) {
  const auto end = instruction.rows.begin() + instruction.row_count;
  if (end == instruction.rows.end() || std::find(instruction.rows.begin(), end, row) != end) return;
  *end = static_cast<u16>(row);
  ++instruction.row_count;
}

void report_event(const Op& op, Context& context, LaneMask lanes) {
  if (context.block->observer == nullptr) return;
  SyncEvent event = op.details<SyncEvent>();
  event.lanes = lanes;
  context.reporter->note_sync(*context.warp, op.instruction, event);
}

u16 run_length(bool continues, u16 next) { return continues ? static_cast<u16>(std::min(next + 1U, longest_run)) : 0; }

}  // namespace

Code decode(const lower::Program& program, const Symbols& symbols, DecodeOptions options) {
  return Decoder{program, symbols, options}.decode_program();
}

Code Decoder::decode_program() && {
  code_.register_rows = program_.register_rows;
  code_.predicates = reserved_predicates + program_.predicates;
  for (const lower::Function& function : program_.functions) {
    code_.entries[symbols_.address_of(function.name)] = function.entry;
  }

  WARPSIGHT_CHECK(program_.instructions.size() == program_.machine.instructions.size());
  std::vector<Effect> effects;
  for (index_ = 0; index_ < program_.instructions.size(); ++index_) {
    code_.instructions.push_back({static_cast<u32>(code_.ops.size())});
    effect_ = machine_instruction().kind == isa::Kind::Compute ? Effect::Pure : Effect::Timed;
    u8 number = 0;
    for (const lower::Operation& operation : instruction().operations) {
      decode_operation(operation);
      ++number;
      if (!options_.observed || first_op_ == code_.ops.size()) continue;
      code_.operation_starts.resize(code_.ops.size());
      code_.operation_starts[first_op_] = number;
    }
    effects.push_back(effect_);
  }
  code_.instructions.push_back({static_cast<u32>(code_.ops.size())});
  code_.ops.push_back({.run = run_off_the_end, .instruction = index_ == 0 ? 0 : index_ - 1});
  code_.instructions.push_back({static_cast<u32>(code_.ops.size())});

  if (options_.observed) code_.operation_starts.resize(code_.ops.size());

  for (std::size_t i = effects.size(); i-- > 0;) {
    code_.instructions[i].pure = run_length(effects[i] == Effect::Pure, code_.instructions[i + 1].pure);
    code_.instructions[i].straight = run_length(effects[i] != Effect::Steers, code_.instructions[i + 1].straight);
    const Code::Instruction& next = code_.instructions[i + 1];
    for (unsigned j = 0; next.pure != 0 && j < next.row_count; ++j) note_row(code_.instructions[i], next.rows[j]);
  }
  return std::move(code_);
}

void Decoder::decode_operation(const lower::Operation& operation) {
  operation_ = &operation;
  first_op_ = code_.ops.size();
  taken_ = scratch_used_ = scratch_predicates_used_ = spare_rows_used_ = 0;
  const std::size_t modifiers = mnemonic().modifiers().size();
  require(modifiers < 64, "it has too many modifiers");
  guard_ = operation.guard.kind == Kind::None ? always : predicate(operation.guard);

  const InstructionSet::Decode decode_family = instruction_set().find(opcode());
  require(decode_family != nullptr);
  decode_family(*this);
  for (std::size_t i = 0; i < modifiers; ++i) {
    if ((taken_ >> i & 1) == 0) reject(fmt::format("unexpected .{}", mnemonic().modifier_text(i)));
  }
}

// In the order written, which matters where an instruction has two of a kind, as in `.row.col`.
template <class Test>
isa::Modifier Decoder::take_first(Test wanted) {
  const std::span<const isa::Modifier> written = mnemonic().modifiers();
  for (std::size_t i = 0; i < written.size(); ++i) {
    if ((taken_ >> i & 1) != 0 || !wanted(written[i])) continue;
    taken_ |= u64{1} << i;
    return written[i];
  }
  return isa::Modifier::Unknown;
}

bool Decoder::take(isa::SpelledModifier modifier) { return take_any({modifier}).has_value(); }

std::optional<unsigned> Decoder::take_any(Modifiers modifiers) {
  const auto index_of = [&](isa::Modifier modifier) {
    return static_cast<unsigned>(std::ranges::find(modifiers, modifier, &isa::SpelledModifier::value) -
                                 modifiers.begin());
  };
  const isa::Modifier taken = take_first([&](isa::Modifier written) { return index_of(written) < modifiers.size(); });
  return taken == isa::Modifier::Unknown ? std::nullopt : std::optional{index_of(taken)};
}

unsigned Decoder::take_one(Modifiers modifiers) {
  const auto index = take_any(modifiers);
  if (!index) reject(fmt::format("expected a modifier such as .{}", info(modifiers.begin()->value).spelling));
  return *index;
}

void Decoder::ignore(Modifiers modifiers) {
  for (const isa::SpelledModifier modifier : modifiers) take(modifier);
}

isa::Modifier Decoder::take_next(isa::Category category) {
  return take_first([&](isa::Modifier written) { return category_of(written) == category; });
}

isa::MatrixShape Decoder::take_product_shape() {
  take_next(isa::Category::Shape);
  const isa::MatrixShape shape = mnemonic().shape();
  require(shape.k != 0, "expected a shape such as .m16n8k16");
  return shape;
}

std::optional<Type> Decoder::take_any_type() {
  const Type type = type_of(take_next(isa::Category::Type));
  return type == Type::None ? std::nullopt : std::optional{type};
}

Type Decoder::take_type() {
  const auto type = take_any_type();
  if (!type) reject("expected a type");
  return *type;
}

void Decoder::reject(std::string_view why) const {
  const lower::Instruction& at = instruction();
  const std::string file = at.ptx_file < program_.files.size() ? program_.files[at.ptx_file] : program_.name;
  throw InputError({file, at.ptx_line}, fmt::format("the instruction {} is not supported{}{}", mnemonic().text(),
                                                    why.empty() ? "" : ": ", why));
}

void Decoder::require(bool condition, std::string_view why) const {
  if (!condition) reject(why);
}

const lower::Operand& Decoder::operand(std::size_t index) const {
  require(index < operand_count(), "it has too few operands");
  return operation_->operands[index];
}

const lower::Value& Decoder::value(std::size_t index, std::size_t element) const {
  require(element < operand(index).values.size(), "a vector operand is too short");
  return operand(index).values[element];
}

u64 Decoder::immediate(std::size_t index) const {
  require(value(index).kind == Kind::Immediate, "an operand must be a constant");
  return value(index).bits;
}

u32 Decoder::label(const lower::Value& value) const {
  require(value.kind == Kind::Label && value.index <= program_.instructions.size(), "expected a label");
  return value.index;
}

Ref Decoder::predicate(const lower::Value& value) const {
  if (value.kind == Kind::Immediate) return (value.bits != 0) != value.negated ? always : negation(always);
  require(value.kind == Kind::Predicate && value.index < program_.predicates, "expected a predicate");
  return 2 * (reserved_predicates + value.index) + (value.negated ? 1 : 0);
}

Ref Decoder::register_rows(const lower::Value& value, Shape shape) {
  require(value.kind == Kind::Register, "expected a register");
  require(ceil_div(value.width, 32U) >= rows_of(shape), "a register is too narrow for its type");
  require(value.index + rows_of(shape) <= program_.register_rows, "a register was not allocated");
  for (u32 row = 0; row < rows_of(shape); ++row) note_row(code_.instructions.back(), value.index + row);
  return row_ref(Bank::Registers, value.index);
}

Ref Decoder::source(const lower::Value& value, Shape shape) {
  if (shape == Shape::Predicate) return predicate(value);
  const Ref plain = plain_source(value, shape);
  if (!value.negated && !value.absolute) return plain;
  require(shape == Shape::Float || shape == Shape::Double, "an operand cannot be negated");
  return with_sign_changed(*this, plain, shape, value.absolute, value.negated);
}

Ref Decoder::plain_source(const lower::Value& value, Shape shape) {
  switch (value.kind) {
    case Kind::Immediate: return literal(value.bits, shape);
    case Kind::Parameter:
      require(ceil_div(value.width, 32U) >= rows_of(shape), "a parameter is too narrow for its type");
      return parameter(value.bits, value.width / 8);
    case Kind::Symbol: {
      const Address address = symbols_.address_of(value.name);
      if (address == 0) reject(fmt::format("no module defines {}", value.name));
      return literal(address + value.bits, shape);
    }
    case Kind::Special: {
      // Not scratch: an instruction that is finished at the window's edge reads its sources again there.
      const Ref rows = row_ref(Bank::Registers, program_.register_rows + spare_rows_used_);
      spare_rows_used_ += rows_of(shape);
      code_.register_rows = std::max(code_.register_rows, program_.register_rows + spare_rows_used_);
      read_special_register(*this, value.name, rows, shape);
      return rows;
    }
    default: return register_rows(value, shape);
  }
}

Ref Decoder::target(const lower::Value& value, Shape shape) {
  if (value.kind == Kind::None) return shape == Shape::Predicate ? discarded_predicate : scratch(shape);
  if (shape != Shape::Predicate) return register_rows(value, shape);
  require(value.kind == Kind::Predicate && !value.negated, "expected a predicate to write");
  return predicate(value);
}

Ref Decoder::second_target() {
  const lower::Operand& first = operand(0);
  return first.form == lower::Operand::Form::Pair ? target(first.values.back(), Shape::Predicate) : discarded_predicate;
}

Ref Decoder::literal(u64 bits, Shape shape) {
  const auto [entry, is_new] = literals_.try_emplace({bits, rows_of(shape)});
  if (!is_new) return entry->second;
  entry->second = row_ref(Bank::Literals, static_cast<u32>(code_.literals.size()));
  for (unsigned row = 0; row < rows_of(shape); ++row, bits >>= 32) {
    code_.literals.emplace_back().lane.fill(static_cast<u32>(bits));
  }
  return entry->second;
}

Ref Decoder::literal(const Row& row) {
  code_.literals.push_back(row);
  return row_ref(Bank::Literals, static_cast<u32>(code_.literals.size() - 1));
}

Ref Decoder::parameter(u64 offset, unsigned bytes) {
  require(offset < program_.parameter_bytes && bytes <= program_.parameter_bytes - offset,
          "it reads past the kernel's parameters");
  const auto [entry, is_new] = parameters_.try_emplace({offset, bytes});
  if (!is_new) return entry->second;
  entry->second = row_ref(Bank::Parameters, static_cast<u32>(code_.parameter_rows.size()));
  for (unsigned at = 0; at < bytes; at += 4) {
    code_.parameter_rows.push_back({static_cast<u32>(offset + at), std::min(bytes - at, 4U)});
  }
  return entry->second;
}

Ref Decoder::scratch(Shape shape) {
  if (shape == Shape::Predicate) return scratch_predicates.at(scratch_predicates_used_++);
  const Ref rows = row_ref(Bank::Scratch, scratch_used_);
  scratch_used_ += rows_of(shape);
  require(scratch_used_ <= scratch_rows, "it has too many unused operands");
  return rows;
}

std::vector<Ref> Decoder::sources(std::size_t index, Shape shape) {
  std::vector<Ref> refs;
  for (const lower::Value& element : operand(index).values) refs.push_back(source(element, shape));
  return refs;
}

std::vector<Ref> Decoder::targets(std::size_t index, Shape shape) {
  const std::size_t count = operand(index).values.size() - (operand(index).form == lower::Operand::Form::Pair ? 1 : 0);
  std::vector<Ref> refs;
  for (std::size_t i = 0; i < count; ++i) refs.push_back(target(value(index, i), shape));
  return refs;
}

Pointer Decoder::pointer(std::size_t index) {
  const lower::Operand& address = operand(index);
  if (address.values.empty() || address.values[0].kind == Kind::None) return {literal(0), literal(0), address.offset};
  const lower::Value& base = address.values[0];
  if (base.width < 64 && base.kind != Kind::Immediate && base.kind != Kind::Symbol) {
    return {source(base), literal(0), address.offset};
  }
  const Ref low = source(base, Shape::Pair);
  return {low, next_row(low), address.offset};
}

Op& Decoder::emit(Handler handler, std::initializer_list<Ref> operands, Effect effect, Options options) {
  WARPSIGHT_CHECK(handler != nullptr && operands.size() <= Op{}.operands.size());
  effect_ = std::max(effect_, effect);
  Op op{.run = options_.vectors ? vectorized(handler) : handler,
        .guard = guard_,
        .instruction = index_,
        .options = options};
  std::ranges::copy(operands, op.operands.begin());
  code_.ops.push_back(op);
  return code_.ops.back();
}

void Decoder::emit_event(SyncEvent::Kind kind) {
  if (!options_.observed) return;
  emit_detailed(report_event,
                SyncEvent{.kind = kind, .count = machine_instruction().count, .group = machine_instruction().group},
                Effect::Pure);
}

void Decoder::apply(const Lanewise& function, Options options) {
  if (operand_count() != function.arity + 1U) reject(fmt::format("expected {} operands", function.arity + 1));
  std::array<Ref, 8> operands{target(0, function.result)};
  for (unsigned i = 0; i < function.arity; ++i) operands[i + 1] = source(i + 1, function.sources[i]);
  emit(function.handler, {}, Effect::Pure, options).operands = operands;
}

Ref Decoder::compute(const Lanewise& function, std::initializer_list<Ref> sources, Options options) {
  const Ref result = scratch(function.result);
  write(result, function, sources, options);
  return result;
}

void Decoder::write(Ref target, const Lanewise& function, std::initializer_list<Ref> sources, Options options) {
  std::ranges::copy(sources, emit(function.handler, {target}, Effect::Pure, options).operands.begin() + 1);
}

std::vector<Op> Decoder::take_ops() {
  std::vector<Op> taken(code_.ops.begin() + static_cast<std::ptrdiff_t>(first_op_), code_.ops.end());
  code_.ops.resize(first_op_);
  return taken;
}

void Decoder::move(Ref target, Ref source, Shape shape) {
  if (target != source) copy_value(*this, target, source, shape);
}

}  // namespace warpsight::exec
