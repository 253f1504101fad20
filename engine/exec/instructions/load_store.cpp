#include "engine/exec/instructions/load_store.h"

#include "engine/exec/instructions/cache_advice.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/mbarrier.h"
#include "engine/exec/state/device_state.h"

namespace warpsight::exec {

template <unsigned bytes>
void load(const Op& op, Context& context, LaneMask lanes) {
  const auto form = op.options.as<MemoryForm>();
  if (form.polls) context.note_poll(op, address_in(context, pointer_of(op), first_lane(lanes)));
  LaneData data;
  if (!read_lanes(op, context, lanes, pointer_of(op), {form.window, Verb::Load, bytes}, data)) return;
  for (unsigned part = 0; part < form.parts; ++part) {
    u32* target = context.row(op.operands[part]);
    for (const unsigned lane : EachBit{lanes}) {
      u64 value = 0;
      std::memcpy(&value, &data[lane * bytes + part * form.part_bytes], form.part_bytes);
      value = extend(value, 8 * form.part_bytes, form.with_sign);
      target[lane] = static_cast<u32>(value);
      if (form.widens) target[warp_size + lane] = static_cast<u32>(value >> 32);
    }
  }
}

template <unsigned bytes>
void store(const Op& op, Context& context, LaneMask lanes) {
  const auto form = op.options.as<MemoryForm>();
  LaneData data{};
  for (unsigned part = 0; part < form.parts; ++part) {
    const u32* source = context.row(op.operands[part]);
    for (const unsigned lane : EachBit{lanes}) {
      std::memcpy(&data[lane * bytes + part * form.part_bytes], &source[lane], form.part_bytes);
    }
  }
  write_lanes(op, context, lanes, pointer_of(op), {form.window, Verb::Store, bytes}, data);
}

template void load<1>(const Op&, Context&, LaneMask);
template void load<2>(const Op&, Context&, LaneMask);
template void load<4>(const Op&, Context&, LaneMask);
template void load<8>(const Op&, Context&, LaneMask);
template void load<16>(const Op&, Context&, LaneMask);
template void store<1>(const Op&, Context&, LaneMask);
template void store<2>(const Op&, Context&, LaneMask);
template void store<4>(const Op&, Context&, LaneMask);
template void store<8>(const Op&, Context&, LaneMask);
template void store<16>(const Op&, Context&, LaneMask);

namespace {

void emit_access(Decoder& d, Handler handler, MemoryForm form, std::span<const Ref> parts, const Pointer& pointer) {
  Op& op = d.emit(handler, {}, Effect::Timed, form);
  std::ranges::copy(parts, op.operands.begin());
  op.operands[address_operand] = pointer.low;
  op.operands[address_operand + 1] = pointer.high;
  op.offset = pointer.offset;
}

void decode_load_or_store(Decoder& d) {
  const bool loads = d.opcode() != Opcode::St;
  if (!loads && d.take("async")) return decode_async_store(d);
  take_policy(d);
  MemoryForm form{.window = take_window(d), .polls = take_memory_hints(d)};
  const auto vector = d.take_any({"v2", "v4"});
  const unsigned count = vector ? 2U << *vector : 1;
  const Type type = d.take_type();
  d.require(bits_of(type) >= 8 && count * bytes_of(type) <= 16, "an access takes 1 to 16 bytes");
  d.require(loads || (form.window != Window::Constant && form.window != Window::Parameter), "the space is read-only");
  const std::size_t data = loads ? 0 : 1;
  d.require(d.operand(data).values.size() == count, "the vector operand has another length");

  const auto is_wide = [](const lower::Value& value) {
    return value.kind == lower::Value::Kind::Register && value.width == 64;
  };
  form.widens = loads && bits_of(type) < 64 && std::ranges::any_of(d.operand(0).values, is_wide);
  form.with_sign = is_signed(type);
  form.part_bytes = static_cast<u8>(std::min(bytes_of(type), 4U));
  const Shape shape = form.widens ? Shape::Pair : shape_of(type);
  std::vector<Ref> parts;
  for (const Ref element : loads ? d.targets(data, shape) : d.sources(data, shape)) {
    for (unsigned row = 0; row < rows_of(shape_of(type)); ++row) parts.push_back(next_row(element, row));
  }
  form.parts = static_cast<u8>(parts.size());

  constexpr std::array<Handler, 5> load_by_size{load<1>, load<2>, load<4>, load<8>, load<16>};
  constexpr std::array<Handler, 5> store_by_size{store<1>, store<2>, store<4>, store<8>, store<16>};
  const Pointer pointer = d.pointer(1 - data);
  if (loads && form.window == Window::Global) d.note_global_load();
  emit_access(d, (loads ? load_by_size : store_by_size)[std::countr_zero(form.bytes())], form, parts, pointer);
}

}  // namespace

void add_loads_and_stores(InstructionSet& set) { set["ld"] = set["ldu"] = set["st"] = decode_load_or_store; }

}  // namespace warpsight::exec
