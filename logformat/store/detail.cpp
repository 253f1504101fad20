#include "logformat/store/detail.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <tuple>
#include <utility>

#include "logformat/store/wire.h"

namespace warpsight::log {

// These orders are the file format.
WARPSIGHT_WIRE_FIELDS(IssueRecord, it.cycle, it.block, it.sm, it.warp, it.warp_in_block, it.kernel, it.instruction,
                      it.lanes, it.waited, it.stall, it.latency, it.space, it.lane_bytes, it.address_lanes,
                      it.first_address)
WARPSIGHT_WIRE_FIELDS(RequestRecord, it.issue_cycle, it.sm, it.warp, it.kind, it.address, it.sectors, it.slice,
                      it.channel, it.l1_cycle, it.l2_cycle, it.dram_cycle, it.reply_cycle, it.done_cycle)
WARPSIGHT_WIRE_FIELDS(DramCommand, it.kind, it.time, it.delay, it.duration, it.channel, it.pseudo_channel, it.group,
                      it.bank, it.row, it.queued, it.kernel, it.instruction, it.sm)
WARPSIGHT_WIRE_FIELDS(Detail, it.issues, it.addresses, it.requests)
WARPSIGHT_WIRE_FIELDS(WarpSnapshot, it.sm, it.warp, it.kernel, it.block, it.warp_in_block, it.instruction, it.lanes,
                      it.stall, it.waits_for)
WARPSIGHT_WIRE_FIELDS(QueueSnapshot, it.name, it.domain, it.capacity, it.fill)
WARPSIGHT_WIRE_FIELDS(Snapshot, it.cycle, it.warps, it.queues)

namespace {

using IssueKey = std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>;

IssueKey key_of(const IssueRecord& issue) { return {issue.sm, issue.warp, issue.cycle}; }
IssueKey key_of(const RequestRecord& request) { return {request.sm, request.warp, request.issue_cycle}; }

Range lifetime(const IssueRecord& issue) {
  return {issue.cycle - std::min<std::uint64_t>(issue.waited, issue.cycle), issue.cycle + issue.latency + 1};
}

Range lifetime(const RequestRecord& request) {
  return {request.issue_cycle, std::max(request.issue_cycle, request.done_cycle) + 1};
}

Range lifetime(const DramCommand& command) {
  return {command.time / DramCommand::parts_of_cycle,
          (command.time + command.delay + command.duration) / DramCommand::parts_of_cycle + 1};
}

void append_issue(Detail& to, IssueRecord issue, const Detail& from) {
  const auto count = static_cast<std::size_t>(std::popcount(issue.address_lanes));
  if (count != 0 && issue.first_address + count > from.addresses.size()) throw StoreError("addresses are missing");
  const auto first = from.addresses.begin() + (count == 0 ? 0 : issue.first_address);
  issue.first_address = count == 0 ? 0 : static_cast<std::uint32_t>(to.addresses.size());
  to.addresses.insert(to.addresses.end(), first, first + static_cast<std::ptrdiff_t>(count));
  to.issues.push_back(issue);
}

}  // namespace

std::string encode_detail(Detail detail) {
  // Neighbouring lanes' addresses are close, so each is stored as its step, with the sign in the lowest bit.
  std::uint64_t previous = 0;
  for (std::uint64_t& address : detail.addresses) {
    const std::uint64_t step = address - std::exchange(previous, address);
    address = step << 1 ^ (0 - (step >> 63));
  }
  return detail.commands.empty() ? encode(detail) : encode(detail) + encode(detail.commands);
}

Detail decode_detail(std::string_view bytes) {
  Decoder decoder{bytes};
  auto detail = decoder.next<Detail>();
  if (!decoder.at_end()) detail.commands = decoder.next<std::vector<DramCommand>>();
  std::uint64_t previous = 0;
  for (std::uint64_t& address : detail.addresses) address = previous += address >> 1 ^ (0 - (address & 1));
  return detail;
}

void DetailBatch::cover(Range range) {
  info_.first_cycle = records_++ == 0 ? range.from : std::min(info_.first_cycle, range.from);
  info_.last_cycle = std::max(info_.last_cycle, range.to - 1);
}

void DetailBatch::add(const Detail& detail) {
  for (const IssueRecord& issue : detail.issues) {
    append_issue(by_sm_[issue.sm], issue, detail);
    cover(lifetime(issue));
  }
  for (const RequestRecord& request : detail.requests) {
    by_sm_[request.sm].requests.push_back(request);
    cover(lifetime(request));
  }
  for (const DramCommand& command : detail.commands) {
    by_sm_[commands_of_channel(command.channel)].commands.push_back(command);
    cover(lifetime(command));
  }
}

BatchInfo DetailBatch::take(std::string& bytes) {
  Encoder encoder;
  for (auto& [sm, detail] : by_sm_) encoder(sm, encode_detail(std::move(detail)));
  bytes = std::move(encoder.bytes);
  info_.size = bytes.size();
  by_sm_.clear();
  records_ = 0;
  return std::exchange(info_, {});
}

Detail decode_detail(std::string_view bytes, std::uint32_t sm) {
  Detail all;
  for (Decoder decoder{bytes}; !decoder.at_end();) {
    const auto owner = decoder.next<std::uint32_t>();
    const auto encoded = decoder.next<std::string>();
    if (sm != none && sm != owner) continue;
    const Detail own = decode_detail(encoded);
    for (const IssueRecord& issue : own.issues) append_issue(all, issue, own);
    all.requests.insert(all.requests.end(), own.requests.begin(), own.requests.end());
    all.commands.insert(all.commands.end(), own.commands.begin(), own.commands.end());
  }
  return all;
}

Detail select_detail(std::span<const BatchInfo> batches, Range range,
                     const std::function<Detail(const BatchInfo&)>& load) {
  const auto in_order = [](const auto& a, const auto& b) { return key_of(a) < key_of(b); };
  const auto span_of = [](const BatchInfo& batch) { return Range{batch.first_cycle, batch.last_cycle + 1}; };
  Detail found;
  std::map<std::uint64_t, Detail> loaded;
  Range widened = range;
  for (const BatchInfo& batch : batches) {
    if (!span_of(batch).overlaps(range)) continue;
    for (const RequestRecord& request : (loaded[batch.offset] = load(batch)).requests) {
      if (!lifetime(request).overlaps(range)) continue;
      found.requests.push_back(request);
      widened.from = std::min(widened.from, request.issue_cycle);
    }
    std::ranges::copy_if(loaded[batch.offset].commands, std::back_inserter(found.commands),
                         [&](const DramCommand& command) { return lifetime(command).overlaps(range); });
  }
  std::ranges::stable_sort(found.commands, {}, [](const DramCommand& one) { return std::pair{one.channel, one.time}; });
  std::stable_sort(found.requests.begin(), found.requests.end(), in_order);

  for (const BatchInfo& batch : batches) {
    if (!span_of(batch).overlaps(widened)) continue;
    const auto known = loaded.find(batch.offset);
    const Detail records = known != loaded.end() ? std::move(known->second) : load(batch);
    for (const IssueRecord& issue : records.issues) {
      if (lifetime(issue).overlaps(range) ||
          std::binary_search(found.requests.begin(), found.requests.end(), issue, in_order)) {
        append_issue(found, issue, records);
      }
    }
  }
  std::stable_sort(found.issues.begin(), found.issues.end(), in_order);
  return found;
}

std::string encode_snapshot(const Snapshot& snapshot) { return encode(snapshot); }
Snapshot decode_snapshot(std::string_view bytes) { return Decoder{bytes}.next<Snapshot>(); }

}  // namespace warpsight::log
