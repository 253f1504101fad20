#include "engine/timing/host/copy_engines.h"

#include <algorithm>

namespace warpsight::timing {
namespace {

constexpr Bytes host_page_bytes = 4_KiB;

bool crosses_link(const Copy& copy) { return copy.direction <= Copy::Direction::ToHost; }
HostLink::Way way_of(const Copy& copy) {
  return copy.direction == Copy::Direction::ToDevice ? HostLink::Way::ToDevice : HostLink::Way::ToHost;
}

/// The bytes of one line from `first` to before `end`.
Footprint footprint_between(Address first, Address end) {
  Footprint footprint;
  for (Address at = first; at < end; at = round_up(at + 1, config::sector_bytes)) {
    const Bytes count = std::min<Address>(end, round_up(at + 1, config::sector_bytes)) - at;
    footprint.bytes[sector_of(at)] = static_cast<std::uint32_t>(((1ULL << count) - 1) << at % config::sector_bytes);
  }
  return footprint;
}

}  // namespace

CopyEngines::CopyEngines(const HubWiring& hub, HostLink& link, std::function<void(StreamId)> collect)
    : hub_(hub),
      config_(hub.config.copy),
      metrics_(hub.metrics),
      link_(link),
      collect_(std::move(collect)),
      by_line_{config_.always_by_line, config_.always_by_line} {}

CopyEngines::Engine& CopyEngines::engine_of(const Job& job) {
  return engines_[crosses_link(job.copy) ? static_cast<unsigned>(way_of(job.copy)) + (job.migrates ? 3 : 0) : 2];
}

void CopyEngines::start(const Job& job, Cycle now) {
  const Copy& copy = job.copy;
  const double dram = hub_.config.dram_peak_bytes_per_second() / hub_.config.core_hz();
  Transfer transfer{job, started_++};
  transfer.most_rate = crosses_link(copy) ? link_.rate() : dram / (copy.direction == Copy::Direction::Fill ? 1 : 2);
  if (crosses_link(copy) && copy.host != Copy::HostMemory::Pinned) {
    // The host and the link each work on a staging buffer of their own, so only the quicker one's first is exposed.
    const bool in = copy.direction == Copy::Direction::ToDevice;
    const double fault_ns = copy.host != Copy::HostMemory::Untouched ? 0
                            : in                                     ? config_.untouched_in_ns
                                                                     : config_.untouched_out_ns;
    const double host =
        hub_.clock.rate_of(1 / (1 / (in ? config_.pageable_in_gb_per_second : config_.pageable_out_gb_per_second) +
                                fault_ns / host_page_bytes));
    transfer.earliest +=
        hub_.clock.of_ns(config_.pageable_ns) +
        static_cast<double>(std::min<Bytes>(copy.bytes, config_.staging_bytes)) / std::max(host, link_.rate());
    transfer.most_rate = std::min(host, link_.rate());
  }
  engine_of(job).transfers.push_back(transfer);
  ++jobs_;
  plan(now);
}

void CopyEngines::set_by_line(bool copies, bool migrations, Cycle now) {
  by_line_ = {copies || config_.always_by_line, migrations || config_.always_by_line};
  if (jobs_ != 0) plan(now);
}

bool CopyEngines::has_begun(const Engine& engine, Cycle now) const {
  return !engine.transfers.empty() && hub_.clock.cycle_of(engine.transfers.front().earliest) <= now;
}

Bytes CopyEngines::bulk_since_plan(const Engine& engine, Cycle now) const {
  if (engine.rate == 0) return 0;
  const Bytes left = engine.transfers.front().left();
  if (hub_.clock.cycle_of(end_of_bulk(engine)) <= now) return left;
  return std::min(left, static_cast<Bytes>(std::max(0.0, hub_.clock.at(now) - engine.since) * engine.rate));
}

void CopyEngines::keep_bulk(Engine& engine, Bytes bytes) {
  Transfer& transfer = engine.transfers.front();
  engine.rate = 0;
  if (bytes == 0) return;
  if (transfer.in_bulk.bytes == 0) transfer.in_bulk.address = transfer.sent;
  transfer.sent += bytes;
  transfer.moved_in_bulk += bytes;
  transfer.in_bulk.bytes = transfer.sent - transfer.in_bulk.address;
}

/// Engines that move in bulk in one direction of the link get equal shares of it, or as much as they can use.
void CopyEngines::plan(Cycle now) {
  const auto in_bulk = [&](const Engine& engine) {
    return has_begun(engine, now) && engine.transfers.front().left() != 0 && !goes_by_line(engine.transfers.front());
  };
  next_ = no_time;
  moves_lines_ = false;
  for (std::size_t index = 0; index < engines_.size(); ++index) {
    Engine& engine = engines_[index];
    if (engine.transfers.empty()) continue;
    const Transfer& first = engine.transfers.front();
    double rate = in_bulk(engine) ? first.most_rate : 0;
    if (const Engine& rival = engines_[index < 2 ? index + 3 : index % 3]; index != 2 && in_bulk(rival))
      rate = std::min(rate, link_.rate() - std::min(link_.rate() / 2, rival.transfers.front().most_rate));
    if (rate != engine.rate) {
      keep_bulk(engine, bulk_since_plan(engine, now));
      engine.rate = first.left() == 0 ? 0 : rate;
      engine.since = hub_.clock.at(now);
    }
    if (engine.rate != 0) next_ = std::min(next_, end_of_bulk(engine));
    const bool is_over = first.left() == 0 && first.lines == 0;
    if (is_over || !has_begun(engine, now)) next_ = std::min(next_, first.earliest);
    moves_lines_ |= first.lines != 0 || (has_begun(engine, now) && goes_by_line(first) && first.left() != 0);
  }
}

std::vector<CopyEngines::Job> CopyEngines::take_ended(Cycle now) {
  std::vector<Transfer> ended;
  while (hub_.clock.cycle_of(next_) <= now) {
    for (Engine& engine : engines_) {
      if (!has_begun(engine, now)) continue;
      Transfer& first = engine.transfers.front();
      if (bulk_since_plan(engine, now) == first.left()) keep_bulk(engine, first.left());
      if (first.left() != 0 || first.lines != 0) continue;
      ended.push_back(first);
      engine.transfers.pop_front();
      --jobs_;
    }
    plan(now);
  }
  std::ranges::sort(ended, {}, &Transfer::order);
  for (Transfer& transfer : ended) count(transfer, 0);
  return {ended.begin(), ended.end()};
}

void CopyEngines::settle(Cycle now) {
  for (Engine& engine : engines_) {
    if (!engine.transfers.empty()) count(engine.transfers.front(), bulk_since_plan(engine, now));
  }
}

void CopyEngines::count(Transfer& transfer, Bytes further_in_bulk) {
  const Bytes all_in_bulk = std::max(transfer.moved_in_bulk + further_in_bulk, transfer.counted_in_bulk);
  const Bytes in_bulk = all_in_bulk - std::exchange(transfer.counted_in_bulk, all_in_bulk);
  const Bytes bytes =
      in_bulk + transfer.moved_by_line - std::exchange(transfer.counted_by_line, transfer.moved_by_line);
  if (bytes == 0) return;
  const Copy& copy = transfer.copy;
  Tally& tally = hub_.tally;
  if (transfer.slot == 0) collect_(StreamId{0});  // L2 and DRAM do not know the streams of their work.
  tally.add(metrics_.bulk, transfer.slot, in_bulk);
  if (crosses_link(copy)) link_.count(way_of(copy), transfer.slot, bytes);
  if (!transfer.migrates) {
    tally.add(metrics_.bytes, transfer.slot, bytes);
    if (copy.direction == Copy::Direction::ToDevice) tally.add(metrics_.to_device, transfer.slot, bytes);
    if (copy.direction == Copy::Direction::ToHost) tally.add(metrics_.to_host, transfer.slot, bytes);
    if (copy.host != Copy::HostMemory::Pinned) tally.add(metrics_.pageable, transfer.slot, bytes);
  }
  if (transfer.slot == 0) collect_(copy.stream);
}

void CopyEngines::issue(Cycle edge, Cycles window) {
  for (Engine& engine : engines_) {
    if (!has_begun(engine, edge - 1) || !goes_by_line(engine.transfers.front())) continue;
    Transfer& transfer = engine.transfers.front();
    const Copy& copy = transfer.copy;
    const Cycle earliest = std::max(edge - window, hub_.clock.cycle_of(transfer.earliest));
    const Address base = copy.direction == Copy::Direction::ToHost ? copy.source : copy.destination;
    while (transfer.left() != 0 && transfer.lines < config_.lines_in_flight && engine.pace.free_cycle() < edge) {
      Piece& piece = *pieces_.take();
      piece.engine = &engine;
      piece.offset = transfer.sent;
      piece.bytes = std::min(transfer.left(), config::line_bytes - (base + transfer.sent) % config::line_bytes);
      transfer.sent += piece.bytes;
      ++transfer.lines;
      const Leg leg = copy.direction == Copy::Direction::ToDevice ? Leg::Link
                      : copy.direction == Copy::Direction::Fill   ? Leg::Write
                                                                  : Leg::Read;
      begin_leg(piece, leg,
                engine.pace.take(earliest, hub_.clock.ticks(static_cast<double>(piece.bytes) / transfer.most_rate)));
    }
  }
}

/// Within the device, a line of the destination reads the one line of the source in which it begins.
void CopyEngines::begin_leg(Piece& piece, Leg leg, Cycle now) {
  const Transfer& transfer = piece.engine->transfers.front();
  piece.leg = leg;
  if (leg == Leg::Link) {
    return link_.carry(way_of(transfer.copy), transfer.migrates ? HostLink::User::Migrations : HostLink::User::Copies,
                       piece, piece.bytes, now);
  }
  const bool writes = leg == Leg::Write;
  const Address first = Address{writes ? transfer.copy.destination : transfer.copy.source} + piece.offset;
  const bool whole = piece.bytes == config::line_bytes;
  static_cast<Request&>(piece) = Request{.line = line_of(first),
                                         .kind = writes ? AccessKind::Store : AccessKind::Copy,
                                         .sectors = whole ? all_sectors : sectors_between(first, first + piece.bytes)};
  if (writes) {
    piece.written = footprint_between(first, first + piece.bytes);
    piece.footprint = &piece.written;
  }
  hub_.slices.send(piece, now);
}

void CopyEngines::receive(Request& line, Cycle now) {
  auto& piece = static_cast<Piece&>(line);
  Transfer& transfer = piece.engine->transfers.front();
  const bool to_host = transfer.copy.direction == Copy::Direction::ToHost;
  if (piece.leg == Leg::Read) return begin_leg(piece, to_host ? Leg::Link : Leg::Write, now);
  if (piece.leg == Leg::Link && !to_host) return begin_leg(piece, Leg::Write, now);
  transfer.moved_by_line += piece.bytes;
  --transfer.lines;
  pieces_.give_back(&piece);
}

void CopyEngines::end_edge(Cycle edge) { plan(edge); }

bool CopyEngines::works_for(KernelSlot slot) const {
  return jobs_ != 0 && std::ranges::any_of(engines_, [&](const Engine& engine) {
           return std::ranges::count(engine.transfers, slot, &Transfer::slot) != 0;
         });
}

void CopyEngines::serialize(Archive& archive) {
  for (Engine& engine : engines_) archive(engine.pace);
}

}  // namespace warpsight::timing
