#include "engine/exec/runtime/builtins.h"

#include <fmt/core.h>

#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

constexpr std::size_t most_arguments = 16;

struct BuiltinSite {
  struct Value {
    Ref ref;
    bool wide;
  };
  const Builtin* builtin = nullptr;
  std::vector<Value> arguments, results;
};

u64 fail_assertion(const BuiltinCall& call) {
  call.context.fail(
      call.op, call.lane, FaultKind::Assertion,
      fmt::format("assertion `{}` failed in {}, at {}:{}", call.read_text(call.arguments[0]),
                  call.read_text(call.arguments[3]), call.read_text(call.arguments[1]), call.arguments[2]));
}

u64 take_from_heap(const BuiltinCall& call, Bytes alignment) {
  Context& context = call.context;
  const Bytes bytes = call.arguments[0];
  const Address address = context.device.device_heap.allocate(bytes, alignment);
  if (address != 0 && context.block->observer != nullptr) {
    context.reporter->note_sync(
        *context.warp, call.op.instruction,
        {.kind = SyncEvent::Kind::Malloc, .lanes = lane_bit(call.lane), .bytes = bytes, .address = address});
  }
  return address;
}

u64 allocate_on_heap(const BuiltinCall& call) { return take_from_heap(call, 1); }

u64 allocate_aligned(const BuiltinCall& call) {
  const Bytes alignment = call.arguments[1];
  if (!std::has_single_bit(alignment) || alignment > device_span) return 0;
  return take_from_heap(call, alignment);
}

u64 free_on_heap(const BuiltinCall& call) {
  const Address address = call.arguments[0];
  if (address != 0 && !call.context.device.device_heap.free(address)) {
    call.context.fail(call.op, call.lane, FaultKind::IllegalAddress,
                      fmt::format("free of {:#x}, which malloc did not give or which is already free", address),
                      address);
  }
  return 0;
}

constexpr std::array<Builtin, 5> library_functions{{{"vprintf", 2, print_formatted},
                                                    {"__assertfail", 5, fail_assertion},
                                                    {"malloc", 1, allocate_on_heap},
                                                    {"free", 1, free_on_heap},
                                                    {"__cuda_syscall_aligned_malloc", 2, allocate_aligned}}};

void call_builtin(const Op& op, Context& context, LaneMask lanes) {
  if (!context.direct) return context.replay_at_edge(op, lanes);
  context.require_commitment();
  const auto& site = op.details<BuiltinSite>();
  // Output or a new launch is progress, even if memory stays as it is.
  context.device.memory_changed = true;
  for (const unsigned lane : EachBit{lanes}) {
    std::array<u64, most_arguments> arguments{};
    for (std::size_t i = 0; i < site.arguments.size(); ++i) {
      const BuiltinSite::Value& argument = site.arguments[i];
      arguments[i] = argument.wide ? context.pair(argument.ref, lane) : context.row(argument.ref)[lane];
    }
    const u64 result = site.builtin->run({op, context, lane, arguments});
    for (const BuiltinSite::Value& target : site.results) {
      context.row(target.ref)[lane] = static_cast<u32>(result);
      if (target.wide) context.row(next_row(target.ref))[lane] = static_cast<u32>(result >> 32);
    }
  }
}

}  // namespace

void BuiltinCall::read(Address address, std::span<std::byte> data) const {
  const Place place =
      locate(op, context, lane, address, {Window::Generic, Verb::Load, static_cast<u32>(data.size()), 1});
  place.read_now(context, lane, data);
}

void BuiltinCall::write(Address address, std::span<const std::byte> data) const {
  const Place place =
      locate(op, context, lane, address, {Window::Generic, Verb::Store, static_cast<u32>(data.size()), 1});
  place.write(context, lane, data);
}

std::string BuiltinCall::read_text(Address address) const {
  if (address == 0) return "(null)";
  std::string text;
  while (const char next = read<char>(address++)) text += next;
  return text;
}

const Builtin* find_builtin(std::string_view name) {
  const auto* found = std::ranges::find(library_functions, name, &Builtin::name);
  return found != library_functions.end() ? found : find_runtime_function(name);
}

void decode_builtin_call(Decoder& d, std::size_t callee) {
  const std::string& name = d.value(callee).name;
  BuiltinSite site{find_builtin(name)};
  if (!site.builtin) d.reject(fmt::format("no module defines the function {}, and it is not built in", name));
  if (find_runtime_function(name) != nullptr) d.note_device_runtime_use();
  const auto is_wide = [](const lower::Value& value) {
    return value.width == 64 || value.kind == lower::Value::Kind::Symbol;
  };
  const auto shape = [&](const lower::Value& value) { return is_wide(value) ? Shape::Pair : Shape::Word; };
  if (callee + 1 < d.operand_count()) {
    for (const lower::Value& value : d.operand(callee + 1).values)
      site.arguments.push_back({d.source(value, shape(value)), is_wide(value)});
  }
  if (callee == 1) {
    for (const lower::Value& value : d.operand(0).values)
      site.results.push_back({d.target(value, shape(value)), is_wide(value)});
  }
  if (site.arguments.size() != site.builtin->arguments) {
    d.reject(fmt::format("{} takes {} arguments, not {}", name, site.builtin->arguments, site.arguments.size()));
  }
  d.emit_detailed(call_builtin, std::move(site), Effect::Steers);
}

}  // namespace warpsight::exec
