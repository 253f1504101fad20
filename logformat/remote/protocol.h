#pragma once

#include <optional>

#include "logformat/live/registry.h"
#include "logformat/schema/queries.h"
#include "support/socket.h"

// The server greets with a line. After that, each request and each answer is a frame: its size in 4 bytes, a Call or a
// Verdict, and the arguments, the result or the error's text.

namespace warpsight::log {

inline constexpr std::string_view greeting = "warpsight serve, protocol ";
inline constexpr std::string_view protocol_version = "1\n";

enum class Call : std::uint8_t {
  Open,
  Refresh,
  Totals,
  TotalsBy,
  TotalsByUnit,
  Series,
  Blocks,
  Detail,
  Snapshot,
  Source,
  ListRuns,
  Control,
  Extremes,
  Addresses,
  Pipeline
};
enum class Verdict : std::uint8_t { Done, BadInput, Failed };

/// What a client's catalog lacks.
struct CatalogUpdate {
  std::string events;
  Status status = Status::Running;
  bool crashed = false;
  std::uint64_t cycles = 0;
  std::uint64_t samples = 0;
  std::uint64_t blocks = 0;
  double host_seconds = 0;
};

WARPSIGHT_WIRE_FIELDS(CatalogUpdate, it.events, it.status, it.crashed, it.cycles, it.samples, it.blocks,
                      it.host_seconds)
WARPSIGHT_WIRE_FIELDS(Range, it.from, it.to)
WARPSIGHT_WIRE_FIELDS(Totals, it.range, it.samples, it.counts)
WARPSIGHT_WIRE_FIELDS(SparseCount, it.kernel, it.subject, it.column, it.value)
WARPSIGHT_WIRE_FIELDS(Term, it.metric, it.category)
WARPSIGHT_WIRE_FIELDS(GroupMember, it.subject, it.program, it.group)
WARPSIGHT_WIRE_FIELDS(SeriesQuery, it.edges, it.terms, it.split, it.signal, it.subject, it.members)
WARPSIGHT_WIRE_FIELDS(ExtremesQuery, it.counts, it.formula, it.bins, it.milliseconds)
WARPSIGHT_WIRE_FIELDS(Extremes, it.low, it.high)
WARPSIGHT_WIRE_FIELDS(Series, it.bins, it.groups, it.terms, it.counts, it.extremes)
WARPSIGHT_WIRE_FIELDS(BlockRecord, it.kernel, it.sm, it.block, it.start_cycle, it.end_cycle)
WARPSIGHT_WIRE_FIELDS(BlocksInRange, it.blocks, it.too_many)
WARPSIGHT_WIRE_FIELDS(AddressQuery, it.buffer, it.plane, it.edges, it.from_offset, it.to_offset, it.most_rows)
WARPSIGHT_WIRE_FIELDS(AddressMap, it.first_offset, it.row_bytes, it.rows, it.sectors)

inline bool send_frame(const Socket& channel, const std::string& body) {
  const auto size = static_cast<std::uint32_t>(body.size());
  return channel.send(std::string{reinterpret_cast<const char*>(&size), sizeof size} + body);
}

/// Removes the first frame from `received`, if all of it is there. Throws StoreError if it is larger than `limit`.
inline std::optional<std::string> take_frame(std::string& received, std::uint32_t limit) {
  std::uint32_t size = 0;
  if (received.copy(reinterpret_cast<char*>(&size), sizeof size) != sizeof size) return {};
  if (size > limit) throw StoreError("a message is too large");
  if (received.size() - sizeof size < size) return {};
  std::string body = received.substr(sizeof size, size);
  received.erase(0, sizeof size + size);
  return body;
}

}  // namespace warpsight::log
