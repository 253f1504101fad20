#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "logformat/schema/layout.h"
#include "logformat/schema/records.h"

// Questions to a log, and its answers: plain data both ways.

namespace warpsight::log {

/// Cycles, without `to`. A sample belongs to the range that holds its last cycle, so adjacent ranges add up.
struct Range {
  std::uint64_t from = 0;
  std::uint64_t to = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t cycles() const { return to - from; }
  bool overlaps(Range other) const { return from < other.to && other.from < to; }
  bool operator==(const Range&) const = default;
};

struct Totals {
  Range range;  ///< What the samples that were counted span.
  std::uint64_t samples = 0;
  Counts counts;
};

/// What a SparseCount's `subject` is.
enum class Subject : std::uint8_t { Stream, Instruction, Buffer };

/// Ascending cycles that bound bins, usually one to a pixel. Each sample is counted in exactly one bin, which may be a
/// neighbour of the one that it ends in. A bin that no sample ends in shows the sample that it lies within.
using Edges = std::vector<std::uint64_t>;

/// A metric, or one of its categories.
struct Term {
  std::uint32_t metric = 0;
  std::uint32_t category = none;  ///< `none` sums them all.

  bool operator==(const Term&) const = default;
};

/// A stream, an instruction or a buffer, and the group of a series that its counts go to.
struct GroupMember {
  std::uint32_t subject = 0;
  std::uint32_t program = none;  ///< Only launches of this program count; `none` for any kernel or copy.
  std::uint32_t group = 0;

  bool operator==(const GroupMember&) const = default;
};

struct SeriesQuery {
  /// What a group is: the whole chip, each SM, slice or channel, or some members.
  enum class Split : std::uint8_t { Chip, Units, Members };

  Edges edges;
  std::vector<Term> terms;  ///< To split by unit, they must all have as many units.
  Split split = Split::Chip;
  std::uint32_t signal = none;  ///< Whose extremes to give (see Layout).
  Subject subject = Subject::Stream;
  std::vector<GroupMember> members;

  bool operator==(const SeriesQuery&) const = default;
};

struct Series {
  std::vector<Range> bins;  ///< What each one's samples span; empty beyond the end of the log.
  std::uint32_t groups = 0;
  std::uint32_t terms = 0;
  Counts counts;                   ///< By bin, then group, then term.
  std::vector<Extremes> extremes;  ///< By bin, if a signal was named.

  CountsView counts_of(std::size_t bin, std::size_t group = 0) const {
    return CountsView{counts}.subspan((bin * groups + group) * terms, terms);
  }
};

/// Asks for the lowest and highest single sample in each bin, of rates that the summary levels know only as sums.
struct ExtremesQuery {
  SeriesQuery counts;       ///< Its edges and signal are not used.
  std::string formula;      ///< Over the terms of each group. If empty, each term is a row of its own.
  std::vector<Range> bins;  ///< As a Series gave them.
  /// The first look at a stretch reads its every sample, so the answer ends with the bin that uses up this time.
  std::uint32_t milliseconds = 0;
};

struct BlocksInRange {
  std::vector<BlockRecord> blocks;  ///< In the order that they ended.
  bool too_many = false;            ///< If so, `blocks` is empty.
};

/// Asks what happened where in one buffer, over time.
struct AddressQuery {
  std::uint32_t buffer = 0;
  std::uint32_t plane = 0;  ///< Index into Schema::address_planes.
  Edges edges;
  std::uint64_t from_offset = 0, to_offset = 0;  ///< If these are equal: those that were touched.
  std::uint32_t most_rows = 256;
};

struct AddressMap {
  std::uint64_t first_offset = 0;
  std::uint64_t row_bytes = 0;  ///< A power of two.
  std::uint32_t rows = 0;       ///< 0 if nothing touched the buffer.
  /// By bin, then row. What the log knows only for a longer time or a wider row is spread evenly over that.
  std::vector<float> sectors;
};

struct PipelineInRange {
  std::vector<PipelineSpan> spans;
  bool too_many = false;  ///< If so, `spans` is empty.
};

}  // namespace warpsight::log
