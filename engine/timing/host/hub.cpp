#include "engine/timing/host/hub.h"

#include <algorithm>

namespace warpsight::timing {

Hub::Hub(const ChipWiring& chip, Surroundings around)
    : config_(chip.config),
      around_(std::move(around)),
      clock_(config_, around_.clock),
      slices_(config_, chip.topology, around_.window, around_.slices),
      wiring_{config_, chip.metrics, chip.policies, around_.tally, clock_, slices_},
      sizes_(config_),
      shared_tlb_(wiring_, sizes_,
                  [this](unsigned sm, TlbKey key, Cycle ready) {
                    around_.sms[sm].translator->answer(key, ready, around_.now);
                    wake(around_.sms[sm]);
                  }),
      link_(wiring_),
      engines_(wiring_, link_, around_.collect),
      managed_({config_, chip.metrics, chip.policies, around_.tally, memory_, around_.now, around_.options.address_maps,
                [this](AddressRange range) { shoot_down(range); }}),
      driver_(wiring_, managed_, engines_,
              [this](Cycle now) {
                for (const SmEnd& sm : around_.sms) {
                  sm.translator->replay(now);
                  wake(sm);
                }
              }),
      tables_{sizes_, memory_, managed_, shared_tlb_, chip.ideals} {
  for (const SmEnd& sm : around_.sms) sm.translator->connect(tables_);
}

void Hub::allocate(Residence residence, BufferId id, Address address, Bytes bytes) {
  memory_.add(residence, address, bytes);
  if (residence == Residence::Managed) managed_.add(id, address, bytes);
  if (residence != Residence::Device) forget_shortcuts();
}

/// A shortcut never covers such memory, so none goes out of date.
void Hub::free(Address address) {
  if (memory_.remove(address)) managed_.remove(address);
}

void Hub::forget_shortcuts() {
  for (const SmEnd& sm : around_.sms) sm.translator->forget_shortcuts();
}

void Hub::shoot_down(AddressRange range) {
  for (const Pages kind : {Pages::WholeManaged, Pages::Managed}) {
    const TlbKey first = sizes_.key_of(kind, line_of(range.address));
    const TlbKey count = sizes_.key_of(kind, line_of(range.address + range.bytes - 1)) + 1 - first;
    shared_tlb_.shoot_down(first, count);
    for (const SmEnd& sm : around_.sms) sm.translator->shoot_down(first, count);
  }
}

void Hub::copy(const Copy& copy) {
  if (copy.direction >= Copy::Direction::PrefetchToDevice) return driver_.prefetch(copy, around_.now);
  engines_.start({.copy = copy, .earliest = clock_.at(around_.now) + config_.copy.latency}, around_.now);
}

/// The profiler, which cold caches imitate, runs each kernel by itself.
void Hub::set_beside_kernels(bool beside) {
  engines_.set_by_line(beside && !around_.options.cold_caches, beside, around_.now);
}

Hub::Ends Hub::take_event() {
  Ends ends;
  do {
    for (const CopyEngines::Job& job : engines_.take_ended(around_.now)) end_job(job, ends);
    driver_.run(around_.now);
  } while (next_event() <= around_.now);
  std::ranges::copy(driver_.take_prefetched(), std::back_inserter(ends.copies));
  return ends;
}

void Hub::end_job(const CopyEngines::Job& job, Ends& ends) {
  const Copy& copy = job.copy;
  const bool writes = copy.direction != Copy::Direction::ToHost, warms = writes && !around_.options.cold_caches;
  if (warms && job.in_bulk.bytes != 0)
    ends.written_in_bulk.push_back({Address{copy.destination} + job.in_bulk.address, job.in_bulk.bytes});
  if (job.migrates) return driver_.moved(job, around_.now);
  if (writes) managed_.settle({copy.destination, copy.bytes}, true);
  if (warms) warm({copy.destination, copy.bytes});
  ends.copies.push_back(copy);
}

void Hub::end_sample(Cycle end, std::vector<log::AddressFrame>& frames) {
  if (!engines_.at_rest()) engines_.settle(end);
  managed_.end_sample(end, frames);
}

void Hub::warm(AddressRange range) {
  const LineNumber end = std::min(line_of(range.address + std::max<Bytes>(range.bytes, 1) - 1) + 1, first_local_line);
  for (LineNumber line = line_of(range.address); line < end;) {
    const MemoryMap::Stretch stretch = memory_.find(line);
    LineNumber until = std::min(stretch.end, end);
    Pages kind = stretch.residence == Residence::Host ? Pages::Host : Pages::Device;
    if (stretch.residence == Residence::Managed) {
      kind = managed_.place_of(line, false).whole ? Pages::WholeManaged : Pages::Managed;
      until = std::min(until, round_up(line + 1, config_.managed.block_bytes / config::line_bytes));
    }
    shared_tlb_.warm(kind, line, until, around_.now);
    line = until;
  }
}

/// In regions of the smallest entries that it holds, which another chip's entries may be larger than.
void Hub::list_contents(CacheContents& contents) const {
  const std::vector<TlbKey> keys = shared_tlb_.keys();
  const unsigned bits = sizes_.line_bits(Pages::Device);
  contents.region_bytes = Bytes{config::line_bytes} << bits;
  for (const TlbKey key : keys) {
    if (sizes_.line_bits(PageSizes::kind_of(key)) >= bits)
      contents.walked_regions.push_back(sizes_.first_line_of(key) >> bits);
  }
  std::ranges::sort(contents.walked_regions);
}

void Hub::fill(const CacheContents& contents) {
  for (const std::uint64_t region : contents.walked_regions)
    warm({region * contents.region_bytes, contents.region_bytes});
}

void Hub::finish_edge(Cycle edge) {
  const bool any_messages = tables_.any_messages.load(std::memory_order_relaxed);
  if (!any_messages && !moves_requests()) return;
  take_from_slices(edge);
  shared_tlb_.end_walks(edge);
  if (any_messages) take_messages(edge);
  shared_tlb_.start_walks();
  shared_tlb_.end_walks(edge);  // Those that read nothing.

  const bool moves_lines = engines_.moves_lines();
  if (moves_lines) engines_.issue(edge, around_.window);
  for (const HostLink::Crossing& crossing : link_.run(edge)) engines_.receive(*crossing.request, crossing.cycle);
  if (moves_lines) engines_.end_edge(edge);
  slices_.deliver(edge);
}

void Hub::take_from_slices(Cycle edge) {
  while (const std::optional<Packet> packet = slices_.take(edge)) {
    Request& request = *packet->request;
    if (!request.from_hub) {
      if (request.kind != Request::Kind::Prefetch) driver_.note_remote_access(request.line, packet->cycle);
      link_.access(request, packet->cycle);
    } else if (request.kind == Request::Kind::PageTable) {
      shared_tlb_.receive(request, packet->cycle);
    } else {
      engines_.receive(request, packet->cycle);
    }
  }
}

void Hub::take_messages(Cycle edge) {
  using Kind = Translator::Message::Kind;
  tables_.any_messages = false;
  messages_.clear();
  // No SM always wins a tie.
  for (std::size_t count = 0, first = edge / around_.window; count < around_.sms.size(); ++count) {
    std::vector<Translator::Message>& own = around_.sms[(first + count) % around_.sms.size()].translator->messages;
    messages_.insert(messages_.end(), own.begin(), own.end());
    own.clear();
  }
  std::ranges::stable_sort(messages_, {}, &Translator::Message::cycle);
  for (const Translator::Message& message : messages_) {
    if (message.kind <= Kind::SharedMiss) {
      shared_tlb_.look_up(message);
    } else if (message.kind <= Kind::WriteFault) {
      driver_.fault(message.subject, message.kind == Kind::WriteFault, message.origin, message.cycle);
    } else if (ManagedMemory::Block* block = managed_.block_at(message.subject * config::line_bytes)) {
      block->last_use = message.cycle;
      if (message.kind == Kind::IdealUse && block->pages_on_device != block->pages.size())
        managed_.settle(block->whole());
    }
  }
}

void Hub::add_remains(KernelSlot slot, Remains& remains) const {
  remains.requests = remains.requests || shared_tlb_.walkers().works_for(slot) || engines_.works_for(slot);
}

void Hub::describe(log::Snapshot& snapshot) const {
  const auto translator = [&](unsigned sm) { return around_.sms[sm].translator; };
  describe_queue(snapshot, "TLB misses", domains::sm, config_.sm.count, config_.tlb.l1_mshrs,
                 [&](unsigned sm) { return translator(sm)->misses_under_way(); });
  if (managed_.empty()) return;
  describe_queue(snapshot, "Page faults", domains::sm, config_.sm.count, config_.managed.sm_faults,
                 [&](unsigned sm) { return translator(sm)->faults_under_way(); });
}

void Hub::serialize(Archive& archive) {
  archive(memory_, shared_tlb_, link_, engines_, managed_, driver_);
  forget_shortcuts();
}

}  // namespace warpsight::timing
