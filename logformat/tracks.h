#pragma once

#include <string>
#include <vector>

#include "logformat/analysis/formula.h"
#include "logformat/reader.h"

// Values over time, reduced to a bin for each pixel: what lines, stacks and heatmaps draw.

namespace warpsight::log {

/// `bins` bins of nearly equal width, or fewer if `range` has fewer cycles. Its end must be a real cycle.
Edges even_edges(Range range, std::size_t bins);

/// A part of what was counted. The default is everything.
struct Scope {
  enum class Kind : std::uint8_t { Chip, Unit, Stream, Buffer, Line };

  Kind kind = Kind::Chip;
  std::uint32_t id = 0;  ///< The SM, slice, channel, stream or buffer, or the line's number.
  std::string file;      ///< The line's: a source file or a PTX module.

  bool operator==(const Scope&) const = default;
};

struct TrackQuery {
  /// A line has a single row, a stack or histogram has one for each category, and a heatmap any of these.
  enum class Rows : std::uint8_t {
    Single,
    Categories,
    Units,
    UnitCategories,  ///< Each bank of each channel.
    Streams,
    Buffers,  ///< The `max_rows` busiest of the whole log, by id.
    Lines,    ///< Likewise, in the order of the source.
    PtxLines,
  };

  std::string formula;
  Edges edges;
  Rows rows = Rows::Single;
  Scope scope;              ///< Only for Single and Categories.
  bool cumulative = false;  ///< Totals from cycle 0, in place of rates.
  std::uint32_t max_rows = 64;

  bool operator==(const TrackQuery&) const = default;
};

struct TrackRow {
  std::string label;  ///< "barrier", "SM 7", "spmv.cu:18"
  Scope scope;        ///< For the row's own track.
};

struct Track {
  Quantity quantity;
  std::vector<TrackRow> rows;
  std::vector<Range> bins;    ///< What each one's samples span; empty beyond the end of the log.
  std::vector<float> values;  ///< By bin, then row. NaN where there is none.
  /// By bin: the lowest and highest sample in it. Only for the rate of a whole metric over the whole chip.
  std::vector<Extremes> band;

  float value(std::size_t bin, std::size_t row = 0) const { return values[bin * rows.size() + row]; }
};

/// Throws FormulaError, or InputError in words for the user if the log cannot split the quantity that way.
Track read_track(Reader& reader, const TrackQuery& query);

/// Finds the lowest and highest sample behind each value of a track that has no band. On a long log that takes seconds
/// the first time, so it goes in steps.
class ExtremesSearch {
 public:
  /// `bins` are those of the query's Track.
  ExtremesSearch(Reader& reader, const TrackQuery& query, const std::vector<Range>& bins);

  /// Searches on for about this long, and returns whether it is done.
  bool advance(Reader& reader, std::uint32_t milliseconds);
  /// By bin, then row, as far as it has got.
  const std::vector<Extremes>& found() const { return found_; }
  std::size_t rows() const { return rows_; }

 private:
  ExtremesQuery rest_;
  std::size_t first_row_ = 0, rows_ = 0;  ///< Among those of an answer.
  std::vector<Extremes> found_;
};

/// The rate of `formula` over `range` in each SM, slice or channel, for a map of the chip. A range within one sample
/// stands for that sample.
std::vector<double> rate_by_unit(Reader& reader, const std::string& formula, Range range);

}  // namespace warpsight::log
