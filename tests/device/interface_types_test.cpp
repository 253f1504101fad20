// Swapped or mistaken arguments must not compile. Each wrong call stands beside the right one, so that none passes for
// another reason.

#include <type_traits>

#include "engine/device/device.h"

namespace warpsight {
namespace {

template <class... Arguments>
constexpr bool maps_buffer = std::is_invocable_v<decltype(&timing::Gpu::map_buffer), timing::Gpu, Arguments...>;
static_assert(maps_buffer<BufferId, DeviceAddress, ByteCount>);
static_assert(!maps_buffer<BufferId, ByteCount, DeviceAddress>);
static_assert(!maps_buffer<KernelId, DeviceAddress, ByteCount>);
static_assert(!maps_buffer<BufferId, Address, Bytes>);

template <class... Fields>
constexpr bool makes_launch = requires(Fields... fields) {
  timing::KernelLaunch{fields...};
};
static_assert(makes_launch<KernelId, StreamId>);
static_assert(!makes_launch<StreamId, KernelId>);

template <class... Arguments>
constexpr bool advances = std::is_invocable_v<decltype(&sys::Clock::advance), sys::Clock, Arguments...>;
static_assert(advances<Moment, std::uint64_t>);
static_assert(!advances<std::uint64_t, Moment>);

template <class Argument>
constexpr bool drains = std::is_invocable_v<decltype(&device::Device::drain), device::Device, Argument>;
static_assert(drains<device::OperationId>);
static_assert(!drains<Moment> && !drains<StreamId>);

// They cost nothing, and arithmetic gives plain numbers.
static_assert(sizeof(KernelId) == 4 && sizeof(Moment) == 8 && std::is_trivially_copyable_v<DeviceAddress>);
static_assert(std::is_same_v<decltype(Moment{} + 1), Cycle> && DeviceAddress{0x100} + ByteCount{4} == 0x104);

}  // namespace
}  // namespace warpsight
