#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "engine/base/eviction.h"
#include "engine/base/launch_limits.h"
#include "engine/base/page_advice.h"
#include "engine/cuda/attributes.h"
#include "engine/cuda/status.h"
#include "engine/exec/address_map.h"
#include "engine/exec/texture.h"
#include "logformat/schema/range_kind.h"

// What a CUDA process and the simulator say to each other over one Unix socket. Both come from the same build, so a
// message is the bytes of its struct, followed by a payload.
//
// Requests that need no reply are sent in batches. One that does carries a ticket, by which the reply finds the thread
// that waits for it. The simulator cannot reach the process's own memory or code, so it asks for those with upcalls.

namespace warpsight::cuda::protocol {

inline constexpr const char* socket_variable = "WARPSIGHT_SOCKET";
/// How the socket's name begins. Raise the number with any change to a message, so that two builds never talk.
inline constexpr std::string_view socket_prefix = "warpsight-cuda-v7-";

using Ticket = std::uint32_t;
inline constexpr Ticket service_ticket = 0;  ///< For the process's own thread that runs callbacks.

using Sequence = std::uint64_t;  ///< A process numbers the work that it enqueues from 1; 0 is none.
using Stream = std::uint32_t;    ///< It also numbers its streams; 0 is its default stream.

struct Region {
  Address address = 0;
  Bytes pitch = 0;
  Bytes slice_pitch = 0;

  Address row(Bytes y, Bytes z) const { return address + y * pitch + z * slice_pitch; }
};

struct Extent {
  Bytes width = 0;  ///< In bytes.
  Bytes height = 1, depth = 1;

  Bytes volume() const { return width * height * depth; }
};

constexpr bool is_device_address(Address address) { return exec::is_physical(address) || exec::is_virtual(address); }

// Work that takes its turn in a stream.

struct Marker {
  std::uint64_t event = 0;  ///< If not 0, the cycle at which the marker is reached is kept under this key.
  Address release = 0;      ///< If not 0, this allocation is freed then.
};

/// Its data is the kernel's parameters.
struct Launch {
  std::uint32_t kernel = 0;
  LaunchGeometry geometry;
  int carveout_percent = -1;
  bool cooperative = false;
  bool programmatic = false;           ///< It may overlap the kernel before it in its stream.
  bool follows_in_graph = false;       ///< It waits for another node of its graph.
  std::optional<int> priority;         ///< In place of its stream's.
  std::optional<AccessWindow> window;  ///< Likewise.
};

struct Copy {
  enum class Direction : std::uint8_t { ToDevice, ToHost, WithinDevice, WithinHost };
  enum class Route : std::uint8_t {
    Direct,    ///< Both ends are in the shared memory.
    FromData,  ///< The source came with the message.
    ByUpcall,  ///< The thread that holds `ticket` moves the data.
  };

  /// Of its end on the host, as in timing::Copy.
  enum class HostMemory : std::uint8_t { Pinned, Pageable, Untouched };

  Region to, from;
  Extent extent;
  Direction direction = Direction::ToDevice;
  Route route = Route::Direct;
  Ticket ticket = service_ticket;
  HostMemory host = HostMemory::Pinned;
};

struct Fill {
  Region to;
  Extent extent;
  std::uint32_t value = 0;
  std::uint32_t value_bytes = 1;
};

struct Callback {
  void* function = nullptr;
  void* argument = nullptr;
  void* stream = nullptr;
  bool takes_stream = false;        ///< cudaStreamAddCallback's kind, not cudaLaunchHostFunc's.
  Status status = Status::Success;  ///< What that kind is told.
};

/// Of managed memory.
struct Prefetch {
  Address address = 0;
  Bytes bytes = 0;
  bool to_device = true;
};

using Work = std::variant<Marker, Launch, Copy, Fill, Callback, Prefetch>;

/// Whether it keeps the GPU busy, and so belongs to the ranges that are open.
inline bool takes_time(const Work& work) {
  return !std::holds_alternative<Marker>(work) && !std::holds_alternative<Callback>(work);
}

// Requests with no reply.

/// The payload is `dependencies` sequence numbers, then the work's data.
struct Enqueue {
  Stream stream = 0;
  bool in_stream_order = true;  ///< False for a graph's nodes, which wait for their dependencies alone.
  std::uint32_t dependencies = 0;
  Work work;
  std::uint32_t overlaps = 0;  ///< How many of the dependencies, counted from the last, the work may overlap.
};

struct CreateStream {
  Stream stream = 0;
  int priority = 0;
  bool blocking = true;  ///< Takes turns with the default stream.
};

/// The payload is the reference's name.
struct BindReference {
  std::uint32_t module = 0;
  exec::Texture texture;
};

struct SetLimits {
  Bytes stack_bytes = 0, heap_bytes = 0;
  Persistence persistence;

  bool operator==(const SetLimits&) const = default;
};

/// Whether the launches that follow are timed, as they are at first.
struct Profile {
  bool starts = true;
};

/// Maps memory at reserved addresses, or changes the access to it.
struct Map {
  exec::Mapping mapping;
};

/// No queued work may use the range.
struct Unmap {
  Address begin = 0, end = 0;
  bool frees = false;  ///< The range is a whole reservation, and is given back.
};

/// Likewise.
struct UnregisterHost {
  Address address = 0;
};

/// The work that follows lies in this range, and that in those which were entered before. The payload is its name,
/// detail and file, each ended by a 0.
struct EnterRange {
  RangeKind kind = RangeKind::Marked;
  bool resumed = false;  ///< The same call has been entered before.
  std::uint32_t line = 0;
};

struct LeaveRanges {
  std::uint32_t count = 0;
};

/// The process has left out ranges beyond `max_range_depth`.
struct RangesTooDeep {};

/// Python makes the next launch from this line, through no operator. The payload is the file.
struct CalledFrom {
  std::uint32_t line = 0;
};

/// From the next launch, copy or fill on, this memory counts as a buffer of its own. The payload is the name.
struct NameMemory {
  Address address = 0;
  Bytes bytes = 0;
};

/// Linux maps so much around a page that is read, so the host's use of managed memory is known in such units.
inline constexpr Bytes host_use_bytes = 64_KiB;

/// The process has read or written these units since it last said so. They may hold other memory too.
struct HostUsed {
  Address address = 0;
  Bytes bytes = 0;
};

/// For managed memory.
struct Advise {
  Address address = 0;
  Bytes bytes = 0;
  PageAdvice advice = PageAdvice::ReadMostly;
};

/// The process has read the host's clock before and after a launch.
struct TimedOnHost {};

/// Two threads were in CUDA calls at once, so their order may differ in another run.
struct Concurrent {};

/// The process has memory that the GPU can touch, or callbacks, and has started its service thread.
struct Exposed {};

/// It has done with what one OpenMemory named.
struct CloseMemory {};

struct UpcallDone {
  std::uint64_t token = 0;
};

// Requests with a reply.

/// The payload is a message for the user.
struct Report {
  bool fatal = false;  ///< The program cannot be simulated as it is, and the run ends.
};

/// The payload is PTX, a cubin, or fat binary containers one after another. Gives the module's number.
struct LoadModule {
  enum class Purpose : std::uint8_t {
    Registered,  ///< Part of the program, so a failure is not the program's to handle.
    Requested,
    CheckSyntax,  ///< A linker's input; nothing is loaded.
    CheckLinks,   ///< A linker's result, likewise.
  };

  Purpose purpose = Purpose::Requested;
  std::uint32_t capability = 0;  ///< The one that the program is told.
  std::uint32_t name_bytes = 0;  ///< The payload begins with the name of the file that it came from.
};

/// It goes once the work that is queued has ended. The reply's payload is the addresses of its variables.
struct UnloadModule {
  std::uint32_t module = 0;
};

/// The payload is the name. Gives the kernel's number; the reply's payload is its KernelTraits and Parameters.
struct FindKernel {
  std::uint32_t module = 0;
};

struct Parameter {
  std::uint32_t offset = 0, bytes = 0;
};

/// The payload is the name. Gives the address and the size, or nothing for a reference. The reply's payload is a
/// bool: whether it is managed.
struct FindVariable {
  std::uint32_t module = 0;
  bool reference = false;  ///< A texture or surface reference.
};

enum class Memory : std::uint8_t { Device, Managed, Pinned };

/// Gives the address.
struct Allocate {
  Bytes bytes = 0;
  Memory kind = Memory::Device;
};

/// Gives virtual addresses, at `wanted` if they are free.
struct Reserve {
  Bytes bytes = 0, alignment = 0;
  Address wanted = 0;
};

/// Lets the process's kernels use a range of its own memory.
struct RegisterHost {
  Address address = 0;
  Bytes bytes = 0;
  bool read_only = false;
};

/// Gives the address and the size of the module's variable that holds `address`, or 0.
struct VariableAt {
  Address address = 0;
};

/// Puts the variables of the process's modules back as they were at first. The payload is the modules to spare.
struct Reset {
  bool frees_heap = false;  ///< Also forgets the limits.
};

/// Gives the free and the total bytes.
struct MemoryInfo {};

/// Gives the handle.
struct CreateTexture {
  exec::Texture texture;
};

/// Gives the blocks that fit on one SM.
struct Occupancy {
  std::uint32_t kernel = 0;
  std::uint32_t threads = 0;
  Bytes dynamic_shared_bytes = 0;
  int carveout_percent = -1;
  std::uint32_t blocks_in_cluster = 0;  ///< If not 0, the answer is the clusters that the whole chip holds.
};

/// The reply's payload is what kernels printed.
struct Wait {
  enum class Scope : std::uint8_t { OneWork, OneStream, Everything };

  Scope scope = Scope::Everything;
  std::uint64_t subject = 0;
  bool poll = false;  ///< Let a fixed step of time pass, and then give NotReady.
};

/// The process is about to read or write device memory by itself, with no copy.
struct OpenMemory {
  Address address = 0;
  Bytes bytes = 0;
};

/// Gives the times of two events, in cycles of the full clock.
struct EventTimes {
  std::uint64_t first = 0, second = 0;
};

using Request = std::variant<Enqueue, CreateStream, BindReference, SetLimits, Profile, Concurrent, Exposed, UpcallDone,
                             Report, LoadModule, UnloadModule, FindKernel, FindVariable, Allocate, VariableAt, Reset,
                             MemoryInfo, CreateTexture, Occupancy, Wait, EventTimes, Map, Unmap, UnregisterHost,
                             TimedOnHost, Reserve, RegisterHost, EnterRange, LeaveRanges, RangesTooDeep, CalledFrom,
                             NameMemory, OpenMemory, CloseMemory, HostUsed, Advise>;

// From the simulator.

/// Sent first of all, by itself, with the descriptor of the shared memory.
struct Welcome {
  std::array<char, 256> name{};
  Bytes memory_bytes = 0;
  double core_hz = 0;
  Bytes l2_way_bytes = 1, l2_set_aside = 0;  ///< The unit of the room for lines that persist, and that room at first.
  Attributes attributes;
  int memory_segment = -1;  ///< In place of the descriptor: see exec::DeviceMemory::segment.
};

struct Reply {
  Status status = Status::Success;
  bool sticky = false;  ///< A kernel has faulted, and every later call fails alike.
  std::uint64_t first = 0, second = 0;
};

/// The process carries out a Copy or a Callback and answers with UpcallDone, which sends its batch too. A Marker asks
/// for that alone. The payload is what kernels printed.
struct Upcall {
  std::uint64_t token = 0;
  Work work;
};

/// The run is over. The process writes out the payload and what it has buffered, closes the socket and waits to be
/// ended.
struct End {};

using Response = std::variant<Reply, Upcall, End>;

template <class Body>
struct Envelope {
  std::uint64_t payload_bytes = 0;
  Ticket ticket = service_ticket;
  Body body;
};
static_assert(std::is_trivially_copyable_v<Envelope<Request>> && std::is_trivially_copyable_v<Envelope<Response>>);

using Payload = std::span<const std::byte>;

template <class T>
Payload bytes_of(const T& value) {
  return std::as_bytes(std::span{&value, 1});
}

inline Payload text_payload(std::string_view text) { return std::as_bytes(std::span{text}); }
inline std::string_view text_of(Payload payload) {
  return {reinterpret_cast<const char*>(payload.data()), payload.size()};
}

inline void append(std::vector<std::byte>& buffer, Payload bytes) {
  buffer.insert(buffer.end(), bytes.begin(), bytes.end());
}

/// Takes a value off the front of a payload that is known to hold one.
template <class T>
T take(Payload& payload) {
  T value;
  std::memcpy(&value, payload.data(), sizeof value);
  payload = payload.subspan(sizeof value);
  return value;
}

}  // namespace warpsight::cuda::protocol
