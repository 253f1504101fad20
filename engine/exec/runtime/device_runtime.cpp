// The CUDA runtime as kernels see it. What takes a turn in a stream becomes a DeviceCall for the machine's owner.

#include "engine/exec/runtime/builtins.h"
#include "engine/exec/state/device_state.h"
#include "engine/exec/state/launch.h"

namespace warpsight::exec {
namespace {

/// CUDA's error codes.
enum RuntimeError : u32 {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_configuration = 9,
  invalid_device_function = 98,
  invalid_device = 101,
  out_of_resources = 701,
};

struct ErrorText {
  RuntimeError error;
  std::string_view name, description;
};

constexpr std::array<ErrorText, 7> error_texts{
    {{success, "cudaSuccess", "no error"},
     {invalid_value, "cudaErrorInvalidValue", "invalid argument"},
     {out_of_memory, "cudaErrorMemoryAllocation", "out of memory"},
     {invalid_configuration, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
     {invalid_device_function, "cudaErrorInvalidDeviceFunction", "invalid device function"},
     {invalid_device, "cudaErrorInvalidDevice", "invalid device ordinal"},
     {out_of_resources, "cudaErrorLaunchOutOfResources", "too many resources requested for launch"}}};

constexpr Bytes parameter_alignment = 64;
constexpr Bytes usual_shared_bytes = 48_KiB;

u32& last_error(const BuiltinCall& call) {
  Block& block = *call.context.block;
  block.runtime_errors.resize(block.warps().size() * warp_size);
  return block.runtime_errors[call.context.warp->index * warp_size + call.lane];
}

u64 refuse(const BuiltinCall& call, RuntimeError error) { return last_error(call) = error; }

u64 enqueue(const BuiltinCall& call, u64 stream, DeviceCall queued) {
  constexpr u64 per_thread_stream = 2;
  queued.parent = call.context.block->launch->request().id;
  queued.block = call.context.block->index;
  queued.stream = stream <= per_thread_stream ? DeviceCall::block_stream : stream;
  call.context.device.device_calls.push_back(std::move(queued));
  return success;
}

const CompiledKernel* kernel_at(const BuiltinCall& call, Address function) {
  return call.context.block->launch->kernel().owner().kernel_at(function);
}

/// Only the program knows whether it has opted in to more than the usual shared memory, so what fits is allowed.
bool has_room(const BuiltinCall& call, const CompiledKernel& kernel, u64 threads, Bytes shared_bytes) {
  const auto& occupancy = call.context.device.options.occupancy;
  return occupancy ? occupancy(kernel, static_cast<u32>(threads), shared_bytes) > 0
                   : shared_bytes <= usual_shared_bytes;
}

/// `shape` is the grid's three sizes, the block's three, and the dynamic shared bytes.
std::optional<LaunchRequest> checked_launch(const BuiltinCall& call, Address function, std::span<const u64> shape) {
  const CompiledKernel* kernel = kernel_at(call, function);
  if (!kernel) {
    refuse(call, invalid_device_function);
    return std::nullopt;
  }
  const auto sizes = [&](std::size_t first) {
    return Dim3{static_cast<u32>(shape[first]), static_cast<u32>(shape[first + 1]), static_cast<u32>(shape[first + 2])};
  };
  const lower::Program& program = kernel->program();
  const Dim3 grid = sizes(0), block = sizes(3), cluster = program.required_cluster.value_or(Dim3{});
  const Bytes shared_bytes = program.static_shared_bytes + shape[6];
  const u64 most_threads = std::min<u64>(program.max_block ? program.max_block->volume() : 1024, 1024);
  if (grid.volume() == 0 || grid.x > INT32_MAX || grid.y > UINT16_MAX || grid.z > UINT16_MAX || block.volume() == 0 ||
      block.x > 1024 || block.y > 1024 || block.z > 64 || block.volume() > most_threads ||
      block != program.required_block.value_or(block) || grid.x % cluster.x != 0 || grid.y % cluster.y != 0 ||
      grid.z % cluster.z != 0) {
    refuse(call, invalid_configuration);
    return std::nullopt;
  }
  if (!has_room(call, *kernel, block.volume(), shared_bytes)) {
    const bool lacks_registers = !has_room(call, *kernel, block.volume(), 0);
    refuse(call, lacks_registers ? out_of_resources : invalid_configuration);
    return std::nullopt;
  }
  return LaunchRequest{.kernel = kernel,
                       .shape = {.grid = grid,
                                 .block = block,
                                 .cluster = cluster,
                                 .shared_bytes = shared_bytes,
                                 .barriers = program.barriers},
                       .explicit_cluster = program.required_cluster.has_value()};
}

u64 allocate_parameters(const BuiltinCall& call, Bytes bytes) {
  const Address buffer = call.context.device.runtime_buffers.allocate(bytes, parameter_alignment);
  if (buffer == 0) refuse(call, out_of_memory);
  return buffer;
}

u64 launch_from(const BuiltinCall& call, LaunchRequest request, Address buffer, u64 stream) {
  request.parameters.resize(request.kernel->program().parameter_bytes);
  if (!request.parameters.empty()) call.read(buffer, request.parameters);
  call.context.device.runtime_buffers.free(buffer);
  return enqueue(call, stream, {.launch = std::move(request)});
}

u64 prepare_launch(const BuiltinCall& call) {
  auto request = checked_launch(call, call.arguments[0], call.arguments.subspan(1));
  const Address buffer = request ? allocate_parameters(call, request->kernel->program().parameter_bytes) : 0;
  if (buffer != 0) call.context.device.prepared_launches[buffer] = std::move(*request);
  return buffer;
}

u64 launch_prepared(const BuiltinCall& call) {
  auto prepared = call.context.device.prepared_launches.extract(call.arguments[0]);
  if (!prepared) return refuse(call, invalid_value);
  return launch_from(call, std::move(prepared.mapped()), call.arguments[0], call.arguments[1]);
}

u64 launch_at_once(const BuiltinCall& call) {
  auto request = checked_launch(call, call.arguments[0], call.arguments.subspan(2));
  return request ? launch_from(call, std::move(*request), call.arguments[1], call.arguments[9]) : last_error(call);
}

u64 create_handle(const BuiltinCall& call) {
  call.put(call.arguments[0], call.context.device.next_runtime_handle++);
  return success;
}

/// Handles are never used again, so there is nothing to give back.
u64 destroy_handle(const BuiltinCall& /*call*/) { return success; }

u64 record_event(const BuiltinCall& call) {
  return enqueue(call, call.arguments[1], {.kind = DeviceCall::Kind::RecordEvent, .event = call.arguments[0]});
}

u64 wait_for_event(const BuiltinCall& call) {
  return enqueue(call, call.arguments[0], {.kind = DeviceCall::Kind::WaitForEvent, .event = call.arguments[1]});
}

u64 enqueue_transfer(const BuiltinCall& call, u64 stream, DeviceCall transfer) {
  const AddressSpace memory = address_space(call.context);
  if (transfer.bytes == 0) return success;
  if (!memory.holds(transfer.destination, transfer.bytes) ||
      (transfer.kind == DeviceCall::Kind::Copy && !memory.holds(transfer.source, transfer.bytes))) {
    return refuse(call, invalid_value);
  }
  return enqueue(call, stream, std::move(transfer));
}

/// `height` rows; the arguments are a destination, its pitch, a source and its pitch or a value, a width, and so on.
u64 transfer_rows(const BuiltinCall& call, u64 stream, DeviceCall row, u64 height, Bytes pitch, Bytes source_pitch) {
  if (row.bytes > pitch && height > 1) return refuse(call, invalid_value);
  for (u64 i = 0; i < height && row.bytes != 0; ++i, row.destination += pitch, row.source += source_pitch) {
    if (const u64 error = enqueue_transfer(call, stream, row)) return error;
  }
  return success;
}

DeviceCall copy_of(Address to, Address from, Bytes bytes) {
  return {.kind = DeviceCall::Kind::Copy, .destination = to, .source = from, .bytes = bytes};
}

DeviceCall fill_of(Address to, u64 value, Bytes bytes) {
  return {.kind = DeviceCall::Kind::Fill, .destination = to, .bytes = bytes, .fill = static_cast<u8>(value)};
}

u64 allocate_for_kernel(const BuiltinCall& call) {
  const Address address = call.context.device.device_heap.allocate(call.arguments[1], 256);
  call.put(call.arguments[0], address);
  return address == 0 ? refuse(call, out_of_memory) : u64{success};
}

u64 free_for_kernel(const BuiltinCall& call) {
  return call.arguments[0] == 0 || call.context.device.device_heap.free(call.arguments[0])
             ? u64{success}
             : refuse(call, invalid_value);
}

template <std::string_view ErrorText::*part>
u64 describe_error(const BuiltinCall& call) {
  const auto* found = std::ranges::find(error_texts, call.arguments[0], &ErrorText::error);
  const std::string_view text = found == error_texts.end() ? "unrecognized error code" : found->*part;
  DeviceState& device = call.context.device;
  Address& address = device.runtime_texts[std::string{text}];
  if (address == 0 && (address = device.runtime_buffers.allocate(text.size() + 1)) != 0) {
    std::memcpy(device.memory.host(address), text.data(), text.size() + 1);
  }
  return address;
}

template <s32 value>
u64 answer(const BuiltinCall& call) {
  call.put(call.arguments[0], value);
  return success;
}

u64 get_attribute(const BuiltinCall& call) {
  if (call.arguments[2] != 0) return refuse(call, invalid_device);
  const std::map<int, int>& attributes = call.context.device.options.attributes;
  const auto found = attributes.find(static_cast<int>(call.arguments[1]));
  if (found == attributes.end()) return refuse(call, invalid_value);
  call.put(call.arguments[0], found->second);
  return success;
}

u64 get_limit(const BuiltinCall& call) {
  constexpr u64 stack_limit = 0, heap_limit = 2;
  const Limits& limits = call.context.device.limits;
  if (call.arguments[1] != stack_limit && call.arguments[1] != heap_limit) return refuse(call, invalid_value);
  call.put(call.arguments[0], call.arguments[1] == stack_limit ? limits.stack_bytes : limits.heap_bytes);
  return success;
}

/// The fields of cudaFuncAttributes that the device runtime fills in.
u64 get_function_attributes(const BuiltinCall& call) {
  const CompiledKernel* kernel = kernel_at(call, call.arguments[1]);
  if (!kernel) return refuse(call, invalid_device_function);
  const lower::Program& program = kernel->program();
  const u32 architecture = call.context.device.options.architecture;
  call.put(call.arguments[0], std::array<u64, 3>{program.static_shared_bytes, 0, program.local_bytes});
  call.put(call.arguments[0] + 3 * sizeof(u64),
           std::array<u32, 5>{program.max_block ? static_cast<u32>(program.max_block->volume()) : 1024,
                              program.hardware_registers, kernel->module().architecture(), architecture, 0});
  return success;
}

u64 get_occupancy(const BuiltinCall& call) {
  const CompiledKernel* kernel = kernel_at(call, call.arguments[1]);
  const auto& occupancy = call.context.device.options.occupancy;
  const auto threads = static_cast<u32>(call.arguments[2]);
  if (!kernel) return refuse(call, invalid_device_function);
  if (!occupancy || threads == 0 || threads > 1024 || call.arguments[3] > UINT32_MAX)
    return refuse(call, invalid_value);
  call.put(call.arguments[0], occupancy(*kernel, threads, kernel->program().static_shared_bytes + call.arguments[3]));
  return success;
}

/// A conditional graph node's handle is the address of its value.
u64 set_condition(const BuiltinCall& call) {
  call.put(call.arguments[0], static_cast<u32>(call.arguments[1]));
  return success;
}

using Call = const BuiltinCall&;

// clang-format off
constexpr auto runtime_functions = std::to_array<Builtin>({
  {"GetParameterBufferV2", 8, prepare_launch},
  {"LaunchDeviceV2", 2, launch_prepared},
  {"GetParameterBuffer", 2, [](Call c) { return allocate_parameters(c, c.arguments[1]); }},
  {"LaunchDevice", 10, launch_at_once},
  {"GetLastError", 0, [](Call c) -> u64 { return std::exchange(last_error(c), 0); }},
  {"PeekAtLastError", 0, [](Call c) -> u64 { return last_error(c); }},
  {"GetErrorName", 1, describe_error<&ErrorText::name>},
  {"GetErrorString", 1, describe_error<&ErrorText::description>},
  {"StreamCreateWithFlags", 2, create_handle},
  {"EventCreateWithFlags", 2, create_handle},
  {"StreamDestroy", 1, destroy_handle},
  {"EventDestroy", 1, destroy_handle},
  {"EventRecord", 2, record_event},
  {"EventRecordWithFlags", 3, record_event},
  {"StreamWaitEvent", 3, wait_for_event},
  {"Malloc", 2, allocate_for_kernel},
  {"Free", 1, free_for_kernel},
  {"MemcpyAsync", 5, [](Call c) { const auto a = c.arguments; return enqueue_transfer(c, a[4], copy_of(a[0], a[1], a[2])); }},
  {"MemsetAsync", 4, [](Call c) { const auto a = c.arguments; return enqueue_transfer(c, a[3], fill_of(a[0], a[1], a[2])); }},
  {"Memcpy2DAsync", 8, [](Call c) { const auto a = c.arguments; return transfer_rows(c, a[7], copy_of(a[0], a[2], a[4]), a[5], a[1], a[3]); }},
  {"Memset2DAsync", 6, [](Call c) { const auto a = c.arguments; return transfer_rows(c, a[5], fill_of(a[0], a[2], a[3]), a[4], a[1], 0); }},
  {"GetDevice", 1, answer<0>},
  {"GetDeviceCount", 1, answer<1>},
  {"DeviceGetCacheConfig", 1, answer<0>},
  {"DeviceGetSharedMemConfig", 1, answer<1>},
  {"RuntimeGetVersion", 1, answer<13000>},
  {"DeviceGetAttribute", 3, get_attribute},
  {"DeviceGetLimit", 2, get_limit},
  {"FuncGetAttributes", 2, get_function_attributes},
  {"OccupancyMaxActiveBlocksPerMultiprocessor", 4, get_occupancy},
  {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", 5, get_occupancy},
  {"GraphSetConditional", 2, set_condition},
});
// clang-format on

}  // namespace

const Builtin* find_runtime_function(std::string_view name) {
  const std::string_view prefix = name.starts_with("cuda") ? "cuda" : "__cudaCDP2";
  if (!name.starts_with(prefix)) return nullptr;
  name.remove_prefix(prefix.size());
  if (name.ends_with("_ptsz")) name.remove_suffix(5);
  const auto* found = std::ranges::find(runtime_functions, name, &Builtin::name);
  return found == runtime_functions.end() ? nullptr : found;
}

}  // namespace warpsight::exec
