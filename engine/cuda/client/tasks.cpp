#include "engine/cuda/client/tasks.h"

#include "engine/cuda/client/page_use.h"
#include "engine/cuda/client/redirect.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {
namespace {

using Direction = protocol::Copy::Direction;

Status status_of(Refusal refusal) {
  switch (refusal) {
    case Refusal::None: return Status::Success;
    case Refusal::Grid:
    case Refusal::Block:
      return program_uses_cuda_12() && !in_driver_call() ? Status::InvalidConfiguration : Status::InvalidValue;
    case Refusal::Registers: return Status::OutOfResources;
    case Refusal::Cluster: return Status::InvalidClusterSize;
    default: return Status::InvalidValue;
  }
}

void unpack_extra(void** extra, std::vector<std::byte>& parameters) {
  constexpr Address buffer_key = 1, size_key = 2;
  const void* buffer = nullptr;
  const Bytes* size = nullptr;
  for (; *extra != nullptr; extra += 2) {
    if (as_address(extra[0]) == buffer_key) buffer = extra[1];
    if (as_address(extra[0]) == size_key) size = static_cast<const Bytes*>(extra[1]);
  }
  require(buffer != nullptr && need(size) >= parameters.size());
  std::memcpy(parameters.data(), buffer, parameters.size());
}

/// Checks one end of a copy or a fill, and says whether it is in the GPU's own memory.
bool is_on_device(Context& context, const protocol::Region& region, const protocol::Extent& extent, bool must_be_known,
                  Allocation::Access access) {
  require(region.address != 0);
  require(extent.height == 1 || region.pitch >= extent.width,
          in_driver_call() ? Status::InvalidValue : Status::InvalidPitch);
  const Allocation* allocation = context.memory.discover(region.address);
  if (allocation == nullptr) {
    require(!must_be_known && !protocol::is_device_address(region.address));
    return false;
  }
  // Host memory may go on past its registered part, where the GPU cannot follow.
  if (allocation->kind == Allocation::Kind::Registered && !must_be_known) return false;
  const auto last_row = static_cast<__uint128_t>(extent.height - 1) * region.pitch +
                        static_cast<__uint128_t>(extent.depth - 1) * region.slice_pitch;
  require(last_row + extent.width <= exec::virtual_span &&
          context.memory.allows(region.address, static_cast<Bytes>(last_row + extent.width), access));
  return !allocation->on_host();
}

bool is_empty(const protocol::Extent& extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

/// As with a card, an asynchronous copy from pageable memory returns at once only up to this size.
constexpr Bytes staging_limit = 64_KiB;

/// The same copy, with its source taken now.
Task staged(protocol::Copy copy) {
  std::vector<std::byte> data;
  for (Bytes z = 0; z < copy.extent.depth; ++z) {
    for (Bytes y = 0; y < copy.extent.height; ++y) {
      protocol::append(data, {static_cast<const std::byte*>(as_pointer(copy.from.row(y, z))), copy.extent.width});
    }
  }
  copy.from = {0, copy.extent.width, copy.extent.width * copy.extent.height};
  copy.route = protocol::Copy::Route::FromData;
  return {copy, std::move(data)};
}

AccessWindow window_of(Context& context, const abi::AttributeValue& value) {
  using Property = abi::AccessPolicyWindow::Property;
  abi::AccessPolicyWindow given{};
  std::memcpy(&given, value.data(), sizeof given);
  if (given.bytes == 0) return {};
  require(given.bytes <= static_cast<Bytes>(context.attribute(Attribute::AccessWindowBytes)));
  require(given.hit_ratio >= 0 && given.hit_ratio <= 1);
  require(given.hit <= Property::Persisting && given.miss < Property::Persisting);
  constexpr std::array evictions{Eviction::Normal, Eviction::First, Eviction::Last};
  return {given.start, given.bytes, given.hit_ratio, evictions[static_cast<unsigned>(given.hit)],
          evictions[static_cast<unsigned>(given.miss)]};
}

}  // namespace

int carveout_for(int cache_preference) {
  constexpr std::array percents{-1, 100, 0, 50};  // None, shared, L1, equal.
  require(cache_preference >= 0 && cache_preference < static_cast<int>(percents.size()));
  return percents[cache_preference];
}

void apply_attributes(Context& context, std::span<const abi::LaunchAttribute> attributes, protocol::Launch& launch) {
  using Id = abi::LaunchAttribute::Id;
  for (const abi::LaunchAttribute& attribute : attributes) {
    const auto& value = attribute.value;
    switch (attribute.id) {
      case Id::Cooperative: launch.cooperative = value[0] != 0; break;
      case Id::Cluster: launch.geometry.cluster = {value[0], value[1], value[2]}; break;
      case Id::Carveout: launch.carveout_percent = std::clamp(static_cast<int>(value[0]), -1, 100); break;
      case Id::Priority: launch.priority = Streams::possible_priority(static_cast<int>(value[0])); break;
      case Id::AccessPolicy: launch.window = window_of(context, value); break;
      case Id::ProgrammaticSerialization: launch.programmatic = value[0] != 0; break;
      case Id::ProgrammaticEvent: context.refuse("a programmatic launch event");
      case Id::CompletionEvent: context.refuse("a launch completion event");
      case Id::DeviceUpdatableNode: context.refuse("a device-updatable kernel node");
      default: break;  // Hints to the scheduler, which the card too is free to ignore.
    }
  }
}

void issue_copy(Context& context, protocol::Copy copy, const Stream* handle, Blocking blocking) {
  Stream& stream = context.streams.at(handle);
  if (is_empty(copy.extent)) return;
  const auto is_pageable = [&](Address address) { return context.memory.find(address) == nullptr; };
  const auto is_hidden = [&](Address address) {
    const Allocation& allocation = *context.memory.find(address);
    return allocation.kind == Allocation::Kind::Device && !allocation.synchronizes_copies;
  };
  const bool stays_on_device =
      copy.direction == Direction::WithinDevice && is_hidden(copy.to.address) && is_hidden(copy.from.address);
  const bool waits = blocking == Blocking::Yes && !stays_on_device;
  const bool borrows_memory = !stream.capture && (is_pageable(copy.from.address) || is_pageable(copy.to.address));
  if (borrows_memory && copy.host == protocol::Copy::HostMemory::Pageable &&
      is_untouched((copy.direction == Direction::ToDevice ? copy.from : copy.to).address, copy.extent.volume()))
    copy.host = protocol::Copy::HostMemory::Untouched;
  if (!waits && !borrows_memory) {
    context.streams.submit(stream, {copy});
  } else if (!waits && copy.direction == Direction::ToDevice && copy.extent.volume() <= staging_limit) {
    context.streams.submit(stream, staged(copy));
  } else {
    context.streams.copy_and_wait(stream, copy);
  }
}

/// Even the blocking call returns at once, unless the host could see the memory.
void issue_fill(Context& context, const protocol::Fill& fill, const Stream* handle, Blocking blocking) {
  Stream& stream = context.streams.at(handle);
  if (is_empty(fill.extent)) return;
  context.streams.submit(stream, {fill});
  const Allocation* allocation = context.memory.find(fill.to.address);
  const bool is_visible =
      allocation == nullptr || allocation->kind != Allocation::Kind::Device || allocation->synchronizes_copies;
  if (blocking == Blocking::Yes && is_visible) context.streams.synchronize(stream);
}

int occupancy(Context& context, const KernelFunction& kernel, std::uint64_t threads, Bytes dynamic_shared_bytes,
              std::uint32_t blocks_in_cluster) {
  require(threads > 0);
  if (threads > max_block_threads || dynamic_shared_bytes > kernel.traits.max_dynamic_shared_bytes) return 0;
  const protocol::Occupancy request{*kernel.id, static_cast<std::uint32_t>(threads), dynamic_shared_bytes,
                                    kernel.carveout_percent, blocks_in_cluster};
  return static_cast<int>(context.connection.ask(request).reply.first);
}

int active_clusters(Context& context, const KernelFunction& kernel, const LaunchGeometry& geometry) {
  const std::uint64_t blocks = cluster_of(kernel.traits, geometry).volume();
  require(blocks > 0 && blocks <= kernel.traits.max_cluster_blocks, Status::InvalidClusterSize);
  return occupancy(context, kernel, geometry.block.volume(), geometry.dynamic_shared_bytes,
                   static_cast<std::uint32_t>(blocks));
}

int function_attribute(Context& context, const KernelFunction& kernel, abi::FunctionAttribute attribute) {
  const KernelTraits& traits = kernel.traits;
  if (attribute == abi::FunctionAttribute::Architecture)
    return context.attribute(Attribute::Major) * 10 + context.attribute(Attribute::Minor);
  const Dim3& cluster = traits.required_cluster;
  const std::array<std::int64_t, 16> values{std::min(traits.threads_by_registers, traits.threads_by_bounds),
                                            traits.static_shared_bytes,
                                            traits.constant_bytes,
                                            traits.local_bytes,
                                            traits.registers,
                                            traits.ptx_architecture,
                                            0,
                                            traits.caches_loads_in_l1,
                                            traits.max_dynamic_shared_bytes,
                                            kernel.carveout_percent,
                                            traits.needs_cluster,
                                            cluster.x,
                                            cluster.y,
                                            cluster.z,
                                            traits.max_cluster_blocks > portable_cluster_blocks,
                                            0};
  require(static_cast<std::size_t>(attribute) < values.size());
  return static_cast<int>(values[static_cast<std::size_t>(attribute)]);
}

void check_launch(Context& context, const KernelFunction& kernel, const protocol::Launch& launch) {
  const LaunchGeometry geometry = as_launched(kernel.traits, launch.geometry);
  const Status refusal = status_of(refusal_of(kernel.traits, geometry));
  require(refusal == Status::Success, refusal);
  if (launch.cooperative) {
    const std::uint64_t clusters = geometry.grid.volume() / cluster_of(kernel.traits, geometry).volume();
    require(std::cmp_less_equal(clusters, active_clusters(context, kernel, geometry)),
            Status::CooperativeLaunchTooLarge);
  }
}

Task launch_task(Context& context, const abi::KernelNode& node) {
  const protocol::Launch launch{.geometry = {node.grid, node.block, unspecified, node.shared_bytes}};
  return launch_task(context, node.function, launch, node.arguments, node.extra);
}

Task launch_task(Context& context, const void* function, protocol::Launch launch, void** arguments, void** extra) {
  const KernelFunction& kernel = context.kernel(function);
  check_launch(context, kernel, launch);
  launch.kernel = *kernel.id;
  if (launch.carveout_percent < 0) launch.carveout_percent = kernel.carveout_percent;
  if (launch.carveout_percent < 0)
    launch.carveout_percent = carveout_for(context.contexts.current_or_primary().settings.cache_preference);

  Task task{launch, std::vector<std::byte>(kernel.parameter_bytes()), function};
  if (arguments != nullptr) {
    for (const protocol::Parameter& parameter : kernel.parameters) {
      std::memcpy(&task.data[parameter.offset], *arguments++, parameter.bytes);
    }
  } else if (!task.data.empty()) {
    unpack_extra(&need(extra), task.data);
  }
  context.send_limits();
  return task;
}

void keep_attributes(Context& context, const Task& old, Task& changed) {
  const auto& before = std::get<protocol::Launch>(old.work);
  auto& launch = std::get<protocol::Launch>(changed.work);
  launch.geometry.cluster = before.geometry.cluster;
  launch.cooperative = before.cooperative;
  launch.priority = before.priority;
  launch.window = before.window;
  changed.hints = old.hints;
  if (launch.kernel == before.kernel) launch.carveout_percent = before.carveout_percent;
  check_launch(context, context.kernel(changed.function), launch);
}

protocol::Copy make_copy(Context& context, protocol::Region to, protocol::Region from, protocol::Extent extent,
                         abi::CopyKind kind) {
  using enum abi::CopyKind;
  require(kind >= HostToHost && kind <= Default, Status::InvalidCopyDirection);
  if (is_empty(extent)) return {.extent = {0, 0, 0}, .direction = Direction::WithinHost};
  const bool to_device =
      is_on_device(context, to, extent, kind == HostToDevice || kind == DeviceToDevice, Allocation::Access::ReadWrite);
  const bool from_device =
      is_on_device(context, from, extent, kind == DeviceToHost || kind == DeviceToDevice, Allocation::Access::Read);
  protocol::Copy copy{to, from, extent};
  if (to_device) {
    copy.direction = from_device ? Direction::WithinDevice : Direction::ToDevice;
  } else {
    copy.direction = from_device ? Direction::ToHost : Direction::WithinHost;
  }
  if (to_device != from_device && context.memory.find(to_device ? from.address : to.address) == nullptr)
    copy.host = protocol::Copy::HostMemory::Pageable;
  const bool shared = protocol::is_device_address(to.address) && protocol::is_device_address(from.address);
  copy.route = shared ? protocol::Copy::Route::Direct : protocol::Copy::Route::ByUpcall;
  return copy;
}

protocol::Copy make_copy(Context& context, const abi::Copy3D& parameters) {
  // With an array at either end, the width counts its texels.
  const Array* array = parameters.from.array != nullptr ? parameters.from.array : parameters.to.array;
  const Bytes unit = array == nullptr ? 1 : context.arrays.at(array).image.texel_bytes();
  const protocol::Extent extent{parameters.extent.width * unit, parameters.extent.height, parameters.extent.depth};
  const auto region = [&](const abi::Copy3D::End& end) {
    require((end.array == nullptr) != (end.pointer.address == 0));
    const abi::Position& at = end.position;
    if (end.array != nullptr) return array_region(context, end.array, {at.x * unit, at.y, at.z}, extent);
    const protocol::Region whole{end.pointer.address, end.pointer.pitch, end.pointer.pitch * end.pointer.height};
    return protocol::Region{whole.row(at.y, at.z) + at.x, whole.pitch, whole.slice_pitch};
  };
  return make_copy(context, region(parameters.to), region(parameters.from), extent, parameters.kind);
}

protocol::Copy make_copy(Context& context, const abi::DriverCopy3D& copy) {
  const protocol::Extent extent{copy.extent.width, copy.extent.height, copy.extent.depth};
  const auto region = [&](const abi::DriverCopy3D::End& end) {
    if (end.type == abi::EndType::Array) return array_region(context, end.array, {end.x, end.y, end.z}, extent);
    const protocol::Region whole{end.type == abi::EndType::Host ? end.host : end.device, end.pitch,
                                 end.pitch * end.height};
    return protocol::Region{whole.row(end.y, end.z) + end.x, whole.pitch, whole.slice_pitch};
  };
  return make_copy(context, region(copy.to), region(copy.from), extent, abi::CopyKind::Default);
}

protocol::Copy copy_with_symbol(Context& context, const void* symbol, Address other, Bytes bytes, Bytes offset,
                                abi::CopyKind kind, bool to_symbol) {
  using enum abi::CopyKind;
  require(kind != HostToHost && kind != (to_symbol ? DeviceToHost : HostToDevice), Status::InvalidCopyDirection);
  const Variable& variable = context.variable(symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  const Address own = variable.address + offset;
  return make_copy(context, {to_symbol ? own : other}, {to_symbol ? other : own}, {bytes}, kind);
}

protocol::Region array_region(Context& context, const Array* handle, abi::Position position, protocol::Extent extent) {
  const exec::Image& image = context.arrays.at(handle).image;
  require(position.x + extent.width <= image.row_bytes && position.y + extent.height <= image.height &&
          position.z + extent.depth <= image.depth);
  const protocol::Region whole{image.address, image.row_bytes, image.row_bytes * image.height};
  return {whole.row(position.y, position.z) + position.x, whole.pitch, whole.slice_pitch};
}

protocol::Fill make_fill(Context& context, protocol::Region to, protocol::Extent extent, std::uint32_t value,
                         std::uint32_t value_bytes) {
  require(value_bytes == 1 || value_bytes == 2 || value_bytes == 4);
  if (is_empty(extent)) return {.extent = {0, 0, 0}};
  require(to.address % value_bytes == 0);
  is_on_device(context, to, extent, true, Allocation::Access::ReadWrite);
  return {to, extent, value, value_bytes};
}

}  // namespace warpsight::cuda::client
