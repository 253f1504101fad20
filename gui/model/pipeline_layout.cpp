// Sorts a followed block's spans into rows.

#include <map>
#include <set>

#include "gui/model/pipeline_view.h"
#include "logformat/analysis/stretches.h"
#include "logformat/reader.h"
#include "support/error.h"

namespace warpsight::gui {
namespace {

using Span = log::PipelineSpan;
using SpanKind = Span::Kind;
using Look = PipelineView::Look;
using BlockKey = std::pair<std::uint32_t, std::uint64_t>;

constexpr std::uint64_t most_pipeline_spans = 300'000;
constexpr std::size_t most_flight_lanes = 8;
constexpr std::uint32_t warps_in_warpgroup = 4;
/// A signal from another block takes effect at the end of a window.
constexpr std::uint64_t longest_signal = 64;

constexpr std::uint32_t bit_of(SpanKind kind) { return 1U << unsigned(kind); }
constexpr std::uint32_t loading = bit_of(SpanKind::BulkLoad) | bit_of(SpanKind::CopyGroup);
constexpr std::uint32_t working = loading | bit_of(SpanKind::BulkStore) | bit_of(SpanKind::Products);

BlockKey block_of(const Span& span) { return {span.kernel, span.block}; }

std::uint64_t overlap_of(log::Range a, log::Range b) {
  return a.overlaps(b) ? std::min(a.to, b.to) - std::max(a.from, b.from) : 0;
}

/// The stay of each block of the program that fills most of `range`. Of launches that ran at once, one is kept.
std::map<BlockKey, log::Range> chosen_blocks(const std::vector<Span>& spans, log::Range range,
                                             const log::Catalog& catalog) {
  std::map<BlockKey, log::Range> stays;
  for (const Span& span : spans) {
    log::Range& stay = stays.try_emplace(block_of(span), log::Range{span.from, span.to}).first->second;
    stay = {std::min(stay.from, span.from), std::max(stay.to, span.to)};
  }
  std::map<const log::ProgramInfo*, std::uint64_t> filled;
  const log::ProgramInfo* best = nullptr;
  for (const auto& [block, stay] : stays) {
    const log::ProgramInfo* program = catalog.program_of(block.first);
    if ((filled[program] += overlap_of(stay, range) + 1) > filled[best]) best = program;
  }
  std::vector<std::pair<log::Range, BlockKey>> in_order;
  for (const auto& [block, stay] : stays) {
    if (catalog.program_of(block.first) == best) in_order.emplace_back(stay, block);
  }
  std::ranges::stable_sort(in_order, {}, [](const auto& entry) { return entry.first.from; });
  stays.clear();
  std::uint64_t free_from = 0;
  for (const auto& [stay, block] : in_order) {
    if (stay.from + 1 < free_from) continue;
    stays[block] = stay;
    free_from = stay.to;
  }
  return stays;
}

/// "warps 0–3, 6".
QString warps_in_words(const std::vector<std::uint32_t>& warps) {
  QStringList runs;
  for (std::size_t first = 0, end = 0; first < warps.size(); first = end) {
    for (end = first + 1; end < warps.size() && warps[end] == warps[end - 1] + 1;) ++end;
    runs << QString::number(warps[first]) + (end - first > 1 ? "–" + QString::number(warps[end - 1]) : "");
  }
  return (warps.size() == 1 ? "warp " : "warps ") + runs.join(", ");
}

class PipelineLayout {
 public:
  PipelineLayout(std::vector<Span> spans, log::Range range, const log::Catalog& catalog)
      : range_(range), stays_(chosen_blocks(spans, range, catalog)) {
    std::erase_if(spans, [&](const Span& span) { return !stays_.contains(block_of(span)); });
    std::ranges::stable_sort(spans, {}, &Span::from);
    view_.spans = std::move(spans);
    view_.places.resize(view_.spans.size());
    for (const Span& span : view_.spans) {
      if (span.kind == SpanKind::Phase) {
        fed_by_copies_[span.barrier] |= span.bytes != 0;
        continue;
      }
      if (span.kind == SpanKind::BulkLoad && span.barrier != log::none) fed_by_copies_[span.barrier] = true;
      kinds_[span.warp] |= span.kind == SpanKind::Warp ? span.number : bit_of(span.kind);
    }
    write_caption(catalog);
  }

  PipelineView take() {
    const std::vector<Group> groups = group_warps();
    const auto others = std::ranges::find(groups, false, &Group::produces);
    std::for_each(groups.begin(), others, [this](const Group& group) { add_group(group); });
    for (const bool fed : {true, false}) add_barriers(fed);
    std::for_each(others, groups.end(), [this](const Group& group) { add_group(group); });
    link_waits();
    return std::move(view_);
  }

 private:
  struct Group {
    std::vector<std::uint32_t> warps;
    std::uint32_t kinds = 0;
    bool produces = false, consumes = false;

    std::size_t lane_of(std::uint32_t warp) const {
      return std::size_t(std::ranges::find(warps, warp) - warps.begin());
    }
    bool has(std::uint32_t warp) const { return lane_of(warp) < warps.size(); }
  };

  void write_caption(const log::Catalog& catalog) {
    if (view_.spans.empty()) return;
    const Span& first = view_.spans.front();
    std::set<std::uint32_t> launches;
    for (const auto& entry : stays_) launches.insert(entry.first.first);
    const log::LaunchRecord* kernel = catalog.kernel(first.kernel);
    view_.caption = kernel != nullptr ? text_of(kernel->short_name()) + ", " : "";
    if (launches.size() > 1) {
      view_.caption += QString{"one block at a time of %1 launches"}.arg(launches.size());
    } else {
      view_.caption +=
          stays_.size() == 1 ? QString{"block %1"}.arg(first.block) : QString{"%1 blocks in turn"}.arg(stays_.size());
      view_.caption += QString{" on SM %1"}.arg(first.sm);
    }
  }

  /// Warps that do the same kinds of work, but each warpgroup with products by itself. Producers come first.
  std::vector<Group> group_warps() const {
    std::map<std::pair<std::uint32_t, std::uint32_t>, Group> by_work;
    const std::uint32_t syncing = bit_of(SpanKind::PhaseWait) | bit_of(SpanKind::Arrival);
    for (const auto& [warp, kinds] : kinds_) {
      const bool multiplies = (kinds & bit_of(SpanKind::Products)) != 0;
      const std::uint32_t work = (kinds & working) != 0 ? kinds & working : (kinds & syncing) != 0 ? syncing : 0;
      Group& group = by_work[multiplies ? std::pair{0U, 1 + warp / warps_in_warpgroup} : std::pair{work, 0U}];
      group.warps.push_back(warp);
      group.kinds |= kinds;
    }
    std::vector<Group> groups;
    for (auto& entry : by_work) groups.push_back(std::move(entry.second));
    const auto only_uses = [](const Group& group) {
      return (group.kinds & loading) == 0 &&
             (group.kinds & (bit_of(SpanKind::Products) | bit_of(SpanKind::PhaseWait))) != 0;
    };
    const auto only_loads = [](const Group& group) {
      return (group.kinds & loading) != 0 && (group.kinds & bit_of(SpanKind::Products)) == 0;
    };
    const bool specialized = std::ranges::any_of(groups, only_uses) && std::ranges::any_of(groups, only_loads);
    for (Group& group : groups) {
      group.produces = specialized && only_loads(group);
      group.consumes = specialized && only_uses(group);
    }
    std::ranges::sort(groups, {}, [&](const Group& group) {
      return std::tuple{!group.produces, (group.kinds & (working | syncing)) == 0, group.warps[0]};
    });
    return groups;
  }

  std::uint32_t add_row(const QString& label, bool leads, std::size_t lanes) {
    view_.rows.push_back({label, leads, 0, std::vector<PipelineView::Lane>(lanes)});
    return std::uint32_t(view_.rows.size() - 1);
  }

  void add_piece(std::uint32_t row, std::size_t lane, const Span& span, log::Range cycles, Look look) {
    const auto index = std::uint32_t(&span - view_.spans.data());
    view_.places[index] = {row, std::uint32_t(lane)};
    if (cycles.from < cycles.to) view_.rows[row].lanes[lane].push_back({cycles.from, cycles.to, look, index});
  }

  void add_group(const Group& group) {
    QString label = warps_in_words(group.warps);
    label = group.produces ? "Producer, " + label : group.consumes ? "Consumer, " + label : 'W' + label.mid(1);
    add_waits(group, add_row(label, true, group.warps.size()));
    if ((group.kinds & bit_of(SpanKind::BulkLoad)) != 0)
      add_flights(group, SpanKind::BulkLoad, "TMA loads", Look::Load);
    if ((group.kinds & bit_of(SpanKind::CopyGroup)) != 0)
      add_flights(group, SpanKind::CopyGroup, "cp.async", Look::Load);
    if ((group.kinds & bit_of(SpanKind::Products)) != 0) add_products(group);
    if ((group.kinds & bit_of(SpanKind::BulkStore)) != 0)
      add_flights(group, SpanKind::BulkStore, "TMA stores", Look::Store);
  }

  Look look_of_wait(const Span& wait) const {
    if (wait.kind == SpanKind::CopyWait) return Look::AwaitsData;
    if (wait.kind == SpanKind::StoreWait || wait.kind == SpanKind::ProductWait) return Look::AwaitsOwn;
    const auto barrier = fed_by_copies_.find(wait.barrier);
    return barrier != fed_by_copies_.end() && barrier->second ? Look::AwaitsData : Look::AwaitsWarps;
  }

  /// Returns the cycles in view for which the warp is starved.
  std::uint64_t add_data_wait(std::uint32_t row, std::size_t lane, const Span& wait, const log::Stretches& products) {
    std::uint64_t from = wait.from, starved = 0;
    const auto starve_until = [&](std::uint64_t to) {
      add_piece(row, lane, wait, {from, to}, Look::Starved);
      starved += from < to ? overlap_of({from, to}, range_) : 0;
    };
    const std::vector<log::Range>& busy = products.ranges();
    for (auto next = std::ranges::upper_bound(busy, from, {}, &log::Range::to);
         next != busy.end() && next->from < wait.to; ++next) {
      starve_until(next->from);
      add_piece(row, lane, wait, {std::max(from, next->from), std::min(wait.to, next->to)}, Look::AwaitsData);
      from = next->to;
    }
    starve_until(wait.to);
    return starved;
  }

  void add_waits(const Group& group, std::uint32_t row) {
    std::vector<std::vector<log::Range>> products(group.warps.size());
    for (const Span& span : view_.spans) {
      if (span.kind == SpanKind::Products && group.has(span.warp))
        products[group.lane_of(span.warp)].push_back({span.from, span.to});
    }
    const std::vector<log::Stretches> busy{products.begin(), products.end()};
    std::uint64_t resident = 0, starved = 0;
    for (const auto& entry : stays_) {
      resident += overlap_of(entry.second, range_) * group.warps.size();
      for (PipelineView::Lane& lane : view_.rows[row].lanes)
        lane.push_back({entry.second.from, entry.second.to, Look::Resident, log::none});
    }
    for (const Span& span : view_.spans) {
      if (span.kind < SpanKind::Arrival || !group.has(span.warp)) continue;
      const std::size_t lane = group.lane_of(span.warp);
      const Look look = look_of_wait(span);
      if (span.kind != SpanKind::Arrival && look == Look::AwaitsData && !group.produces) {
        starved += add_data_wait(row, lane, span, busy[lane]);
      } else {
        add_piece(row, lane, span, {span.from, span.to}, look);
      }
    }
    view_.rows[row].starved = resident == 0 ? 0 : double(starved) / double(resident);
  }

  /// Copies that are under way together lie in lanes of their own, so the row's height shows how many there are. Each
  /// warp has a group of `cp.async` of its own, and only the first warp's are drawn.
  void add_flights(const Group& group, SpanKind kind, const QString& label, Look look) {
    const bool first_only = kind == SpanKind::CopyGroup && group.warps.size() > 1;
    const std::uint32_t row =
        add_row(first_only ? label + QString{" of warp %1"}.arg(group.warps[0]) : label, false, 1);
    std::vector<PipelineView::Lane>& lanes = view_.rows[row].lanes;
    for (const Span& span : view_.spans) {
      if (span.kind != kind || (first_only ? span.warp != group.warps[0] : !group.has(span.warp))) continue;
      const auto end_of = [](const PipelineView::Lane& lane) { return lane.empty() ? 0 : lane.back().to; };
      auto lane = std::ranges::find_if(lanes, [&](const auto& one) { return end_of(one) <= span.from; });
      if (lane == lanes.end())
        lane = lanes.size() < most_flight_lanes ? lanes.emplace(lane) : std::ranges::min_element(lanes, {}, end_of);
      add_piece(row, std::size_t(lane - lanes.begin()), span, {span.from, span.to}, look);
    }
  }

  void add_products(const Group& group) {
    const std::uint32_t row = add_row("wgmma", false, group.warps.size());
    for (const Look look : {Look::Queued, Look::Products}) {
      for (const Span& span : view_.spans) {
        if (span.kind != SpanKind::Products || !group.has(span.warp)) continue;
        const log::Range cycles =
            look == Look::Queued ? log::Range{span.from, span.begun} : log::Range{span.begun, span.to};
        add_piece(row, group.lane_of(span.warp), span, cycles, look);
      }
    }
  }

  void add_barriers(bool fed) {
    std::map<std::uint32_t, std::size_t> lanes;
    for (const auto& [barrier, by_copies] : fed_by_copies_) {
      if (by_copies == fed) lanes.emplace(barrier, lanes.size());
    }
    if (lanes.empty()) return;
    const std::uint32_t row = add_row(fed ? "mbarriers for data" : "mbarriers for warps", true, lanes.size());
    for (const Span& span : view_.spans) {
      if (span.kind == SpanKind::Phase && lanes.contains(span.barrier))
        add_piece(row, lanes[span.barrier], span, {std::min(span.begun, span.to - 1), span.to}, Look::Phase);
    }
  }

  void link_waits() {
    using BarrierKey = std::pair<BlockKey, std::uint32_t>;
    using ByEnd = std::map<BarrierKey, std::map<std::uint64_t, std::uint32_t>>;
    ByEnd phases, signals;
    for (std::uint32_t index = 0; index < view_.spans.size(); ++index) {
      const Span& span = view_.spans[index];
      if (span.barrier == log::none || span.kind == SpanKind::PhaseWait) continue;
      (span.kind == SpanKind::Phase ? phases : signals)[{block_of(span), span.barrier}][span.to] = index;
    }
    const auto last_within = [](ByEnd& all, const Span& of, std::uint64_t from) {
      const auto& ends = all[{block_of(of), of.barrier}];
      auto found = ends.upper_bound(of.to);
      return found == ends.begin() || (--found)->first < from ? log::none : found->second;
    };
    for (std::uint32_t index = 0; index < view_.spans.size(); ++index) {
      const Span& wait = view_.spans[index];
      const std::uint32_t phase = wait.kind == SpanKind::PhaseWait ? last_within(phases, wait, wait.from) : log::none;
      if (phase == log::none) continue;
      const Span& ended = view_.spans[phase];
      view_.links.push_back({last_within(signals, ended, ended.to - std::min(ended.to, longest_signal)), phase, index});
    }
  }

  log::Range range_;
  std::map<BlockKey, log::Range> stays_;
  std::map<std::uint32_t, std::uint32_t> kinds_;  ///< By warp: a bit for each kind of span.
  std::map<std::uint32_t, bool> fed_by_copies_;   ///< By mbarrier.
  PipelineView view_;
};

}  // namespace

PipelineView lay_out_pipeline(std::vector<Span> spans, log::Range range, const log::Catalog& catalog) {
  return PipelineLayout{std::move(spans), range, catalog}.take();
}

PipelineView read_pipeline_view(log::Reader& reader, log::Range range) {
  log::PipelineInRange found = reader.pipeline(range, most_pipeline_spans);
  const log::Catalog& catalog = reader.catalog();
  if (found.too_many) throw InputError("There are too many copies and waits here to draw. Zoom in to see them.");
  if (!found.spans.empty()) return lay_out_pipeline(std::move(found.spans), range, catalog);
  if (range.to > catalog.pipelines_until)
    throw InputError("The log's budget left pipelines out from cycle " + std::to_string(catalog.pipelines_until) +
                     " on.");
  throw InputError(catalog.schema.memory_parts.empty()
                       ? "This log has no pipelines. It is imported, or older than they are."
                       : "No timed launch here uses TMA, wgmma, cp.async or an mbarrier.");
}

}  // namespace warpsight::gui
