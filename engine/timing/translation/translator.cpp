#include "engine/timing/translation/translator.h"

#include <algorithm>

#include "engine/timing/translation/page_tables.h"

namespace warpsight::timing {

Translator::Translator(const config::GpuConfig& config, PolicyMaker& policies, const TlbMetrics& metrics, unsigned sm,
                       Tally& tally, Cycle& wake)
    : metrics_(metrics),
      tally_(tally),
      config_(config),
      wake_(wake),
      tlb_(std::make_unique<Tlb>(config.tlb.l1_entries, config.tlb.l1_ways, config.tlb.l1_replacement, config::Choice{},
                                 policies, PolicySite{domains::sm, sm, tally})),
      lead_(config.tlb.hit_under_miss ? 0 : config.l1.miss_queue) {}

Translator::~Translator() = default;

void Translator::connect(PageTables& tables) {
  tables_ = &tables;
  shortcut_bits_ = tables.sizes.line_bits(Pages::Device);
}

void Translator::note_hit(std::uint32_t way, const Origin& origin, Cycle now) {
  last_way_ = way;
  tlb_->hit(way, origin, now);
}

void Translator::admit(SentRequest& request, Cycle now) {
  Waiter waiter{.request = &request, .key = 0, .since = now, .ready = now};
  if (is_translated(request)) {
    tally_.add(metrics_.lookups, request.origin.kernel);
    locate(waiter);
    look_up(waiter, now);
  }
  if (waiter.ready != never && !in_line_) return let_go(waiter, now);
  waiters_.push_back(waiter);
  unasked_ += !waiter.asked;
  in_line_ = !config_.tlb.hit_under_miss;
  find_next_event(now);
  if (next_ <= now) step(now);
}

/// Where a request goes is settled here, so one that has been replayed cannot lose its page again before it leaves.
void Translator::locate(Waiter& waiter) {
  Request& request = *waiter.request;
  const Residence residence = tables_->memory.find(request.line).residence;
  if (residence == Residence::Managed) return locate_managed(waiter);
  request.on_host = residence == Residence::Host && !tables_->ideals.has_all_resident(request.origin.kernel);
  waiter.key = tables_->sizes.key_of(request.on_host ? Pages::Host : Pages::Device, request.line);
}

void Translator::locate_managed(Waiter& waiter) {
  using Reach = ManagedMemory::Reach;
  constexpr Cycles between_reports = 1024;
  Request& request = *waiter.request;
  auto [reach, whole] = tables_->managed.place_of(request.line, request.writes());
  const std::uint64_t block = request.line * config::line_bytes / config_.managed.block_bytes;
  Use& last = uses_[block % uses_.size()];
  if (reach != Reach::Device && tables_->ideals.has_all_resident(request.origin.kernel)) {
    tell(Message::Kind::IdealUse, request.line, request.origin, waiter.since);
    reach = Reach::Device;
    whole = true;
  } else if (reach == Reach::Device && (last.block != block || waiter.since - last.cycle >= between_reports)) {
    last = {block, waiter.since};
    tell(Message::Kind::Use, request.line, request.origin, waiter.since);
  }
  // A prefetch does not fault. Like any that is for the host's memory, it comes back having done nothing.
  waiter.faults = reach == Reach::None && request.kind != Request::Kind::Prefetch;
  request.on_host = reach != Reach::Device;
  waiter.key = tables_->sizes.key_of(whole ? Pages::WholeManaged : Pages::Managed, request.line);
}

void Translator::look_up(Waiter& waiter, Cycle now) {
  const Request& request = *waiter.request;
  const std::optional<std::uint32_t> way = config_.tlb.ideal ? no_way : tlb_->find(waiter.key);
  waiter.asked = true;
  waiter.ready = way ? now : never;
  if (way) {
    if (*way != last_way_) note_hit(*way, request.origin, now);
    const MemoryMap::Stretch stretch = tables_->memory.find(request.line);
    if (stretch.residence != Residence::Device) return;
    const LineNumber entry = request.line >> shortcut_bits_, first = std::max(stretch.first, entry << shortcut_bits_);
    const LineNumber end = std::min({stretch.end, (entry + 1) << shortcut_bits_, first + no_way});
    shortcuts_[entry % shortcuts_.size()] = {first, static_cast<std::uint32_t>(end - first), *way};
    return;
  }
  if (std::ranges::count(misses_, waiter.key, &Miss::key) != 0) return;
  waiter.asked = misses_.size() < config_.tlb.l1_mshrs;
  if (!waiter.asked) return;
  tally_.add(metrics_.misses, request.origin);
  const Cycle ready = tables_->shared.answer_at(waiter.key, now);
  misses_.push_back({waiter.key, ready});
  tell(ready == never ? Message::Kind::SharedMiss : Message::Kind::SharedHit, waiter.key, request.origin, now);
}

void Translator::step(Cycle now) {
  if (replay_ <= now) {
    replay_ = never;
    raised_.clear();
    for (SentRequest* request : std::exchange(faulted_, {})) admit(*request, now);
  }
  do {
    end_misses(now);
    for (auto waiter = waiters_.begin(); unasked_ != 0 && waiter != waiters_.end(); ++waiter) {
      if (waiter->asked) continue;
      look_up(*waiter, now);
      unasked_ -= waiter->asked;
    }
    find_next_event(now);
  } while (next_ <= now);

  auto kept = waiters_.begin();
  for (const Waiter& waiter : waiters_) {
    if (waiter.ready == never || (in_line_ && kept != waiters_.begin())) {
      *kept++ = waiter;
    } else {
      let_go(waiter, now);
    }
  }
  waiters_.erase(kept, waiters_.end());
  in_line_ = in_line_ && !waiters_.empty();
}

void Translator::end_misses(Cycle now) {
  std::erase_if(misses_, [&](const Miss& miss) {
    if (miss.ready > now + lead_) return false;
    const Waiter* first = nullptr;
    for (Waiter& waiter : waiters_) {
      if (waiter.key != miss.key || waiter.ready != never || !waiter.asked) continue;
      waiter.ready = std::max(miss.ready, now);
      if (first == nullptr) first = &waiter;
    }
    const std::uint32_t way = tlb_->insert(miss.key, first->request->origin, now);
    last_way_ = no_way;
    for (Shortcut& shortcut : shortcuts_) {
      if (shortcut.way == way) shortcut = {};
    }
    return true;
  });
}

void Translator::let_go(const Waiter& waiter, Cycle now) {
  const Cycle ready = std::max(waiter.ready, now);
  if (ready != waiter.since) tally_.add(metrics_.wait_cycles, waiter.request->origin, ready - waiter.since);
  if (waiter.faults) return fault(*waiter.request, now);
  released.push_back({waiter.request, waiter.since, ready});
}

/// A request that has faulted holds up no other.
void Translator::fault(SentRequest& request, Cycle now) {
  faulted_.push_back(&request);
  const std::uint64_t page = 2 * (request.line * config::line_bytes / config_.managed.page_bytes) + request.writes();
  if (raised_.size() >= config_.managed.sm_faults || std::ranges::count(raised_, page) != 0) return;
  raised_.push_back(page);
  tell(request.writes() ? Message::Kind::WriteFault : Message::Kind::ReadFault, request.line, request.origin, now);
}

void Translator::tell(Message::Kind kind, std::uint64_t subject, const Origin& origin, Cycle now) {
  if (messages.empty()) tables_->any_messages.store(true, std::memory_order_relaxed);
  messages.push_back({now, subject, origin, kind});
}

void Translator::find_next_event(Cycle now) {
  next_ = replay_;
  for (const Miss& miss : misses_) {
    if (miss.ready != never) next_ = std::min(next_, std::max(miss.ready, now + lead_) - lead_);
  }
  if (next_ > now) wake_ = std::min(wake_, next_);
}

void Translator::answer(TlbKey key, Cycle ready, Cycle now) {
  std::ranges::find(misses_, key, &Miss::key)->ready = ready;
  find_next_event(now);
}

void Translator::replay(Cycle now) {
  if (faulted_.empty()) return;
  replay_ = now;
  find_next_event(now);
}

void Translator::shoot_down(TlbKey first, TlbKey count) { tlb_->erase(first, count); }

void Translator::serialize(Archive& archive) { archive(*tlb_, last_way_, uses_); }

}  // namespace warpsight::timing
