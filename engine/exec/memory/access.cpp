#include "engine/exec/memory/access.h"

#include <fmt/core.h>

#include <system_error>

#include "engine/exec/memory/stray.h"
#include "engine/exec/state/device_state.h"
#include "engine/exec/state/draft.h"
#include "engine/exec/state/launch.h"
#include "engine/exec/state/trail.h"

namespace warpsight::exec {
namespace {

/// What a message puts before an address.
constexpr std::string_view space_words(Window window) {
  switch (window) {
    case Window::Shared: return "shared address ";
    case Window::Local: return "local address ";
    case Window::Parameter: return "parameter address ";
    default: return "";
  }
}

/// An access that is being checked, with the ways to say what is wrong with it.
struct CheckedAccess {
  const Op& op;
  Context& context;
  unsigned lane;
  Address address;
  const Request& request;

  std::string action() const {
    constexpr std::array<std::string_view, 3> verbs{"load from", "store to", "atomic on"};
    return fmt::format("{}-byte {}", request.bytes,
                       request.is_piece ? "copy at" : verbs[static_cast<unsigned>(request.verb)]);
  }

  std::string text(std::string_view space, std::string_view problem) const {
    return fmt::format("{} {}{:#x}, {}", action(), space, address, problem);
  }

  [[noreturn]] void fail(FaultKind kind, std::string_view space, std::string_view problem) const {
    context.fail(op, lane, kind, text(space, problem), address);
  }

  /// For a mistake that the card need not notice: a report, or with `strict` a fault. `describe` gives a Stray.
  template <class Describe>
  void overrun(std::string_view space, Describe describe) const {
    if (context.device.options.strict) fail(FaultKind::IllegalAddress, space, describe().where);
    if (!context.device.options.checks_bounds) return;
    Report* report = context.add_report({"bounds", "stray", context.block->launch->request().id, op.instruction});
    if (report == nullptr) return;
    Stray stray = describe();
    FaultSite site = context.block->site(*context.warp, lane, op.instruction, text(space, stray.where));
    report->title = std::move(stray.title);
    report->buffer = std::move(stray.buffer);
    report->remedy = std::move(stray.remedy);
    report->culprits = {
        {std::move(site.cause), std::move(site.kernel), site.launch, site.block, site.thread, site.line}};
  }
};

void require_access(const CheckedAccess& at, const Mapping& mapping) {
  if (mapping.access == Mapping::Access::None)
    at.fail(FaultKind::IllegalAddress, "", "in a mapping that cuMemSetAccess has not opened");
  if (mapping.access == Mapping::Access::Read && at.request.verb != Verb::Load)
    at.fail(FaultKind::IllegalAddress, "", "in memory that is mapped for reading only");
}

Place locate_virtual(const CheckedAccess& at) {
  const Mapping* mapping = at.context.device.memory.virtual_memory().find(at.address);
  if (mapping == nullptr) at.fail(FaultKind::IllegalAddress, "", "a virtual address where no memory is mapped");
  if (at.request.bytes > mapping->end - at.address) at.fail(FaultKind::IllegalAddress, "", "across a mapping's end");
  require_access(at, *mapping);
  at.context.device.memory.touch(mapping->physical);
  return {isa::Space::Global, mapping->translate(at.address), at.context.host(mapping->translate(at.address))};
}

Place locate_on_host(const CheckedAccess& at, const Registration& range) {
  constexpr Bytes fetch_bytes = 512, widest_plain_store = 16;
  at.context.require_commitment();
  const Mapping& mapping = range.mapping;
  if (range.refusal != 0) {
    at.fail(FaultKind::IllegalAddress, "",
            fmt::format("in registered host memory, which the system does not let Warpsight reach (process_vm_readv: "
                        "{}); use cudaHostAlloc",
                        std::generic_category().message(range.refusal)));
  }
  require_access(at, mapping);
  const Address end = at.address + at.request.bytes;
  if (at.address < mapping.begin || end > mapping.end) {
    const auto describe = [&] {
      return Stray{"an overrun of registered host memory",
                   fmt::format("outside the {} bytes of host memory that are registered at {:#x}",
                               mapping.end - mapping.begin, mapping.begin),
                   "", "test the index, or register the whole array"};
    };
    if (end > range.end_page()) at.fail(FaultKind::IllegalAddress, "", describe().where);
    at.overrun("", describe);
  }
  Context& context = at.context;
  context.device.memory.touch(mapping.physical);
  const HostFetch fetch{&at.op,
                        context.warp,
                        context.now,
                        context.warp->steps,
                        at.address / fetch_bytes * fetch_bytes,
                        round_up(end, fetch_bytes)};
  const bool reads = at.request.verb != Verb::Store || at.request.is_piece || at.request.bytes > widest_plain_store;
  if (reads && std::exchange(context.last_fetch, fetch) != fetch)
    context.device.memory.refresh(mapping.translate(fetch.begin), fetch.end - fetch.begin);
  return {isa::Space::Global, mapping.translate(at.address), context.host(mapping.translate(at.address))};
}

Place locate_global(const CheckedAccess& at, isa::Space space) {
  DeviceMemory& memory = at.context.device.memory;
  if (is_virtual(at.address)) return locate_virtual(at);
  if (const Registration* range = memory.host_pages().find(at.context.block->launch->request().process, at.address))
    return locate_on_host(at, *range);
  const Heap& heap = at.context.device.device_heap;
  const Allocation* allocation = memory.find(at.address);
  if (allocation == nullptr || at.request.bytes > allocation->end() - at.address) {
    const auto describe = [&] { return stray_in_global(memory, at.address, at.request.bytes); };
    if (!memory.is_mapped(at.address) || !memory.is_mapped(at.address + at.request.bytes - 1)) {
      at.fail(FaultKind::IllegalAddress, "", describe().where);
    }
    at.overrun("", describe);
  } else if (heap.is_backed_by(allocation) && !heap.holds(at.address, at.request.bytes)) {
    at.overrun("", [&] { return stray_in_heap(heap, at.address, at.request.bytes); });
  }
  memory.touch(at.address);
  return {space, at.address, at.context.host(at.address)};
}

Place locate_shared(const CheckedAccess& at) {
  constexpr std::string_view space = space_words(Window::Shared);
  Block* block = at.context.block;
  auto offset = static_cast<u32>(at.address);
  const bool just_below = offset >= 0 - reserved_shared_bytes;
  const u32 rank = just_below ? block->rank : rank_of(at.context, offset);
  const auto describe = [&] {
    return stray_in_shared(block->launch->kernel().program(), block->shared_bytes,
                           just_below ? 0 : shared_offset(offset));
  };
  if (rank >= block->launch->shape().cluster.volume()) at.fail(FaultKind::IllegalAddress, space, describe().where);
  offset = shared_offset(offset);
  if (u64{offset} + at.request.bytes > block->shared_bytes) {
    // The card checks only against what it set aside for the block, which is rounded up and has the system's part.
    if (!just_below && u64{offset} + at.request.bytes > round_up(block->shared_bytes, 128U) + reserved_shared_bytes) {
      at.fail(FaultKind::IllegalAddress, space, describe().where);
    }
    at.overrun(space, describe);
    return {isa::Space::Shared, offset, nullptr, block};
  }
  if (rank == block->rank) return {isa::Space::Shared, offset, block->shared + offset, block};
  if (!at.context.direct) {
    Place place{isa::Space::RemoteShared, offset};
    place.rank = rank;
    return place;
  }
  block = block->cluster->blocks[rank];
  if (!block)
    at.fail(FaultKind::IllegalAddress, space, fmt::format("in the cluster's block {}, which is not running", rank));
  return {isa::Space::RemoteShared, offset, block->shared + offset, block};
}

Place locate_local(const CheckedAccess& at) {
  constexpr std::string_view space = space_words(Window::Local);
  const RunningLaunch& launch = *at.context.block->launch;
  const u64 end = u64{static_cast<u32>(at.address)} + at.request.bytes;

  if (end > launch.local_limit()) {
    const auto describe = [&] {
      return Stray{"an overrun of local memory", fmt::format("outside the thread's {} bytes", launch.local_limit()), "",
                   "test the index against the length of the thread's array"};
    };
    if (launch.kernel().program().recursive) {
      at.fail(FaultKind::StackOverflow, space, "a stack overflow (see cudaLimitStackSize)");
    }
    // Every thread on the card has a stack, used or not.
    if (end > launch.local_limit() + Limits{}.stack_bytes) at.fail(FaultKind::IllegalAddress, space, describe().where);
    at.overrun(space, describe);
  }
  std::vector<Row>& local = at.context.warp->local;
  // One more row, so that a whole word may be read at any byte.
  if (local.size() <= ceil_div(end, 4U)) local.resize(ceil_div(end, 4U) + 1);
  return {isa::Space::Local, static_cast<u32>(at.address)};
}

Place locate_parameter(const CheckedAccess& at) {
  constexpr std::string_view space = space_words(Window::Parameter);
  RunningLaunch& launch = *at.context.block->launch;
  const auto offset = static_cast<u32>(at.address);
  if (at.request.verb != Verb::Load) {
    at.fail(FaultKind::InvalidAddressSpace, space, "which can only be read");
  }
  if (u64{offset} + at.request.bytes > launch.request().parameters.size()) {
    at.fail(FaultKind::IllegalAddress, space,
            fmt::format("outside the kernel's {} bytes", launch.request().parameters.size()));
  }
  return {isa::Space::Constant, parameter_window + offset, launch.parameters() + offset};
}

std::byte& local_byte(const Context& context, Address address, unsigned lane) {
  return reinterpret_cast<std::byte*>(&context.warp->local[address / 4].lane[lane])[address % 4];
}

}  // namespace

Window take_window(Decoder& d) {
  const auto index =
      d.take_any({"global", "const", "local", "param", "param::entry", "shared", "shared::cta", "shared::cluster"});
  constexpr std::array windows{Window::Global, Window::Constant, Window::Local, Window::Parameter, Window::Parameter};
  return !index ? Window::Generic : *index < windows.size() ? windows[*index] : Window::Shared;
}

bool take_memory_hints(Decoder& d) {
  const bool polls = d.take_any({"volatile", "relaxed", "acquire", "cv", "cg"}).has_value();
  d.ignore(
      {"weak", "release", "acq_rel", "mmio", "cta", "cluster", "gpu", "sys", "ca", "cg", "cs", "lu", "wb", "wt", "nc"});
  for (const isa::Category hints : {isa::Category::L1Hint, isa::Category::L2Hint}) {
    while (d.take_next(hints) != isa::Modifier::Unknown) {
    }
  }
  return polls;
}

AddressSpace address_space(const Context& context) {
  return {context.device.memory, context.block->launch->request().process};
}

bool is_constant_variable(const Context& context, Address address) {
  const Allocation* allocation = context.device.memory.find(address);
  return allocation && context.device.constant_variables.contains(allocation->address);
}

Place check_slowly(const Op& op, Context& context, unsigned lane, Address address, const Request& request) {
  const Window window = request.window == Window::Generic ? window_of(address) : request.window;
  const bool global = generic_base(window) == 0;
  const CheckedAccess at{op, context, lane, global ? address : static_cast<u32>(address), request};
  if (address % request.alignment != 0) {
    const std::string where = global ? ", " + stray_in_global(context.device.memory, address, request.bytes).where : "";
    at.fail(FaultKind::Misaligned, space_words(window),
            fmt::format("misaligned: not a multiple of {}{}", request.alignment, where));
  }
  switch (window) {
    case Window::Shared: return locate_shared(at);
    case Window::Local: return locate_local(at);
    case Window::Parameter: return locate_parameter(at);
    default: return locate_global(at, window == Window::Constant ? isa::Space::Constant : isa::Space::Global);
  }
}

Place locate_observed(const Op& op, Context& context, unsigned lane, Address address, const Request& request) {
  const Place place = check_address(op, context, lane, address, request);
  if (context.draft != nullptr) context.draft->enter(op.instruction);
  if (context.trail != nullptr)
    context.trail->note(op, place.space, request.verb, place.address, place.address + request.bytes);
  if (context.block->observer == nullptr) return place;
  context.reporter->enter(op);
  const bool overruns = place.space == isa::Space::Shared && !place.is_inside_shared();
  if (!request.is_observed || overruns || !context.block->is_watched(op, place.address, place.address + request.bytes))
    return place;
  const u32 owner_rank = (place.block ? place.block : context.block)->rank;
  context.reporter->note_lane({place.space, request.verb, request.bytes, owner_rank}, lane, place.address,
                              request.is_piece);
  return place;
}

void Place::show_value(Context& context, unsigned lane, std::span<const std::byte> data) const {
  const std::byte* present = !is_global() ? data_ : context.reporter->will_hold(address, data) ? data.data() : nullptr;
  context.reporter->note_value(lane, data, present);
}

const std::byte* Place::as_of_last_edge(Context& context, Bytes bytes) const {
  if (context.draft != nullptr) context.draft->read_in_place(address, address + bytes);
  return data_;
}

bool Place::read_elsewhere(Context& context, unsigned lane, std::span<std::byte> data) const {
  if (data_) {
    std::memcpy(data.data(), data_, data.size());
    if (context.draft != nullptr && is_physical(address)) context.draft->read(address, data);
    return !is_global() || !context.log.may_touch(address, address + data.size()) || context.log.overlay(address, data);
  }
  for (std::size_t i = 0; i < data.size(); ++i) {
    data[i] = space == isa::Space::Local ? local_byte(context, address + i, lane) : std::byte{};
  }
  return !needs_edge(context);
}

void Place::write_elsewhere(Context& context, unsigned lane, std::span<const std::byte> data) const {
  if (space == isa::Space::Local) {
    for (std::size_t i = 0; i < data.size(); ++i) local_byte(context, address + i, lane) = data[i];
  } else if (!is_global()) {
    if (data_) std::memcpy(data_, data.data(), data.size());
  } else if (context.draft != nullptr) {
    context.draft->write(address, data.data(), data.size());
  } else if (context.direct) {
    context.device.store(address, data.data(), data.size());
  } else {
    std::memcpy(context.log.add_range(context.now, address, data.size()), data.data(), data.size());
    context.ask_for_edge();
  }
}

void Place::update(Context& context, unsigned lane, Update how, std::span<const std::byte> operand,
                   std::byte* old) const {
  const auto bytes = static_cast<unsigned>(operand.size());
  if (context.draft != nullptr && is_global()) return context.draft->update(address, how, operand, old);
  if (data_) {
    if (old) std::memcpy(old, data_, bytes);
    if (update_bytes(data_, how, operand.data(), bytes, is_global()) && is_global()) {
      context.device.memory_changed = true;
      context.device.memory.stored(address, bytes);
    }
    return;
  }
  if (old) read_now(context, lane, {old, bytes});
  if (space != isa::Space::Local) return;
  // The manual allows no atomic on local memory, but the H100 carries one out through a generic address.
  std::array<std::byte, 16> value;
  read_now(context, lane, {value.data(), bytes});
  update_bytes(value.data(), how, operand.data(), bytes, false);
  write(context, lane, {value.data(), bytes});
}

void Place::update_words(Context& context, WordLoop loop, const Row& offsets, LaneMask lanes, const u32* operands,
                         u32* results) const {
  if (loop(data_, offsets, lanes, operands, results) && is_global()) context.device.memory_changed = true;
}

bool read_lanes(const Op& op, Context& context, LaneMask lanes, const Pointer& pointer, const Request& request,
                LaneData& data) {
  bool known = true;
  for (const unsigned lane : EachBit{lanes}) {
    const Place place = locate(op, context, lane, address_in(context, pointer, lane), request);
    report_to_timing(context, place, lane, request.bytes);
    known &= place.read(context, lane, std::span{data}.subspan(lane * request.bytes, request.bytes));
  }
  if (!known) context.replay_at_edge(op, lanes);
  return known;
}

bool write_lanes(const Op& op, Context& context, LaneMask lanes, const Pointer& pointer, const Request& request,
                 const LaneData& data) {
  std::array<Place, warp_size> places;
  LaneAddresses addresses{};
  LaneMask logged = 0;
  bool waits = false;
  for (const unsigned lane : EachBit{lanes}) {
    const Place& place = places[lane] = locate(op, context, lane, address_in(context, pointer, lane), request);
    report_to_timing(context, place, lane, request.bytes);
    addresses[lane] = place.address;
    waits |= place.needs_edge(context);
    if (place.is_global() && !context.direct) logged |= lane_bit(lane);
  }
  if (waits) {
    context.replay_at_edge(op, lanes);
    return false;
  }
  for (const unsigned lane : EachBit{lanes & ~logged}) {
    places[lane].write(context, lane, std::span{data}.subspan(lane * request.bytes, request.bytes));
  }
  if (logged != 0) {
    const WindowLog::Entry entry{.cycle = context.now,
                                 .kind = WindowLog::Kind::Scatter,
                                 .bytes = static_cast<u8>(request.bytes),
                                 .lanes = logged};
    const Bytes size = Bytes{warp_size} * request.bytes;
    std::memcpy(context.log.add_lanes(entry, addresses, size), data.data(), size);
    context.ask_for_edge();
  }
  return true;
}

}  // namespace warpsight::exec
