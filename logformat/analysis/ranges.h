#pragma once

#include <string>
#include <vector>

#include "logformat/analysis/work.h"

// The launches in a program's named ranges, layers and operators, added up.

namespace warpsight::log {

/// Which calls share a row.
enum class RangeGrouping : std::uint8_t {
  Tree,           ///< Those of one name within one row. Each row is followed by those within it.
  NameAndParent,  ///< Those of one name whose parents have one name, in the order of their first calls.
  Layers,         ///< Like `Tree`, but only layers.
  Operators,      ///< Only operators, by their name and their inputs. The costliest comes first.
};

struct RangeRow {
  RangeKind kind = RangeKind::Marked;
  std::string name;
  std::string parent;  ///< Its name; empty at the top, and for `Operators`.
  std::uint32_t depth = 0;
  std::string detail, file;  ///< Empty unless all the calls agree.
  std::uint32_t line = 0;
  std::uint64_t calls = 0;
  Work work;  ///< With that of the ranges within it.
  std::uint64_t copy_cycles = 0;
  bool has_stand_ins = false;

  /// Work::mark, and "stand-in" if some of its time is that of a stand-in library's kernels.
  std::string mark() const;
};

/// The rows that have a launch or a copy in `range`.
std::vector<RangeRow> range_table(Reader& reader, RangeGrouping grouping, Range range = {});

/// When the GPU worked for one call.
struct RangeSpan {
  Range cycles;  ///< From the start of its first launch or copy to the end of its last; empty if none has started.
  bool has_untimed = false, has_stand_ins = false, has_estimates = false;

  /// Not empty if its length was not timed.
  std::string_view mark() const { return has_untimed ? "not all timed" : has_estimates ? "estimated" : ""; }
};

/// By the ranges' ids.
std::vector<RangeSpan> range_spans(const Catalog& catalog);

/// The launches' counts, by the line of Python that made each.
std::vector<LineRow> caller_table(Reader& reader, Range range = {});

}  // namespace warpsight::log
