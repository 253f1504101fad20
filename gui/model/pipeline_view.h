#pragma once

#include <QString>
#include <array>
#include <vector>

#include "gui/model/contents.h"
#include "gui/model/format.h"

namespace warpsight::gui {

/// One kernel's followed blocks over a range of cycles, as rows: its warps grouped by what they do, their copies and
/// products, and the mbarriers between them.
struct PipelineView {
  /// How a piece is drawn. A warp is `Starved` while it waits for data and has no product under way.
  enum class Look : std::uint8_t {
    Starved,
    AwaitsData,
    Products,
    Queued,
    Load,
    Store,
    AwaitsWarps,
    AwaitsOwn,
    Phase,
    Resident,
  };
  static constexpr std::array look_names{"starved",
                                         "waits for data",
                                         "wgmma",
                                         "wgmma queued",
                                         "copy in",
                                         "copy out",
                                         "waits for warps",
                                         "waits for its own work",
                                         "mbarrier's phase",
                                         "runs"};

  struct Piece {
    std::uint64_t from = 0, to = 0;
    Look look = Look::Resident;
    std::uint32_t span = 0;
  };
  /// Later pieces are drawn over earlier ones.
  using Lane = std::vector<Piece>;

  struct Row {
    QString label;
    bool leads = false;  ///< The first of its group.
    double starved = 0;  ///< The share of its warps' time.
    std::vector<Lane> lanes;

    bool is_starved() const { return starved >= 0.005; }
    /// Its claim on the height.
    double weight() const { return std::clamp(0.3 * double(lanes.size()), 1.0, 2.0); }
  };
  struct Place {
    std::uint32_t row = log::none, lane = 0;
  };
  /// A phase that some warp waited for, and what ended it, if that was in this block.
  struct Link {
    std::uint32_t cause = log::none, phase = 0, wait = 0;
  };

  /// The piece on top at this cycle, give or take `reach` cycles. Null if there is none.
  const Piece* piece_at(Place place, double cycle, double reach) const;
  /// In words: what it is, and what it waits for. Each is a label and its value.
  std::vector<std::pair<QString, QString>> describe(const Piece& piece, const Contents& contents, Clock clock) const;
  /// "TMA load".
  static QString name_of(const log::PipelineSpan& span);
  QString csv() const;

  QString caption;  ///< "gemm, block 0 on SM 0".
  std::vector<log::PipelineSpan> spans;
  std::vector<Place> places;  ///< By span.
  std::vector<Row> rows;
  std::vector<Link> links;
};

/// Of the kernel whose blocks fill most of `range`.
PipelineView lay_out_pipeline(std::vector<log::PipelineSpan> spans, log::Range range, const log::Catalog& catalog);
/// Throws InputError, in words for the user, if there is nothing to show or too much.
PipelineView read_pipeline_view(log::Reader& reader, log::Range range);

}  // namespace warpsight::gui
