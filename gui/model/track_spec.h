#pragma once

#include <QString>
#include <optional>
#include <string>
#include <vector>

#include "gui/model/contents.h"
#include "logformat/tracks.h"

namespace warpsight::gui {

enum class ColourMap : std::uint8_t { Viridis, Magma, Cividis, Greys, Diverging };
using Rows = log::TrackQuery::Rows;

inline constexpr int most_derivatives = 3;

/// What a track shows and how. It names no log, so it applies to any.
struct TrackSpec {
  enum class Kind : std::uint8_t { Kernels, Line, Stack, Heatmap, Blocks, Ranges, Addresses, Pipeline };

  Kind kind = Kind::Line;
  std::string formula;  ///< For an address map: the name of its plane.
  Rows rows = Rows::Single;
  log::Scope scope;   ///< For an address map, `file` is the buffer's name, and `id` tells namesakes apart.
  std::string title;  ///< Empty for the usual one.
  bool cumulative = false;
  bool share = false;  ///< Each row as a share of all rows at that time.
  bool log_scale = false;
  bool difference = false;  ///< Subtracts the baseline's heatmap, while logs are being compared.
  bool sorted = false;      ///< The busiest row first.
  ColourMap colours = ColourMap::Viridis;
  std::optional<double> low, high;
  int height = 80;                    ///< Relative to the other tracks'.
  bool transient = false;             ///< A click added it, and the next such click replaces it.
  bool spikes = true;                 ///< Single samples that a pixel's mean would hide are drawn too.
  int derivative = 0;                 ///< How many times the values are turned into their change for each cycle.
  bool points = false;                ///< A point for each value, in place of a line through them.
  std::optional<log::Range> offsets;  ///< The bytes that an address map shows, if not those in use.

  /// Whether both ask the log the same question.
  bool shows_same(const TrackSpec& other) const;
  /// Whether it is bars from the catalog, and reads no samples.
  bool has_lanes() const { return kind == Kind::Kernels || kind == Kind::Ranges; }
  bool needs_metric() const { return !has_lanes() && kind != Kind::Blocks && kind != Kind::Pipeline; }
  const std::vector<Lane>& lanes_in(const Contents& log) const {
    return kind == Kind::Ranges ? log.range_lanes : log.lanes;
  }
  bool by_line() const { return rows == Rows::Lines || rows == Rows::PtxLines; }
  bool is_difference() const { return kind == Kind::Heatmap && difference; }
  /// Whether its values are worked out from rates, so that it has none of its own for a single sample.
  bool is_derived() const {
    return cumulative || derivative > 0 || (share && (rows != Rows::Single || kind == Kind::Stack));
  }
  /// Whether several logs can share its plot.
  bool can_overlay() const { return kind == Kind::Line && rows == Rows::Single; }
  bool operator==(const TrackSpec&) const = default;
};

struct NamedFormula {
  std::string name, formula;

  bool operator==(const NamedFormula&) const = default;
};

/// What a saved layout holds.
struct Arrangement {
  std::vector<TrackSpec> tracks;
  std::vector<NamedFormula> formulas;
  bool microseconds = false;
  bool fold = true;
  std::string description;

  bool operator==(const Arrangement&) const = default;
};

/// A track of the metric or formula, drawn as `kind`, or else in the form that suits it.
TrackSpec track_for(const Contents& contents, const std::string& formula, std::optional<TrackSpec::Kind> kind = {});
TrackSpec kernels_track();
TrackSpec ranges_track();
TrackSpec blocks_track();
TrackSpec pipeline_track();
/// A heatmap of `formula` with a row for each source line or buffer.
TrackSpec split_track(const std::string& formula, Rows rows);
/// The tracks that are shown when a log is opened.
std::vector<TrackSpec> default_tracks(const Contents& contents);
/// The tracks of one SM, slice or channel, with `metric` among them.
std::vector<TrackSpec> unit_tracks(const Contents& contents, Domain domain, std::uint32_t unit,
                                   const std::string& metric = {});
/// A track that shows when a line or a buffer was active.
TrackSpec activity_track(const Contents& contents, const log::Scope& scope);
/// The sum of those of `metrics` that the log has, as a formula; empty if it has none.
std::string sum_of_present(const Contents& contents, std::initializer_list<CounterName> metrics);
/// Nothing if `formula` is not valid for this log.
std::optional<log::Quantity> quantity_of(const Contents& contents, const std::string& formula);

QString track_title(const TrackSpec& spec, const Contents& contents);

}  // namespace warpsight::gui
