// Counters by instruction are kept for the whole chip only, so one SM's lines come from its detail records.
#include <algorithm>
#include <cmath>
#include <map>

#include "gui/model/track_data.h"
#include "gui/model/warp_states.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

using WarpCyclesByLine = std::map<std::pair<std::string, std::uint32_t>, std::vector<double>>;

std::uint64_t cycles_in_both(log::Range a, log::Range b) {
  return a.overlaps(b) ? std::min(a.to, b.to) - std::max(a.from, b.from) : 0;
}

log::Range recorded_range(const log::Catalog& catalog) {
  if (catalog.details.empty()) {
    throw InputError("This log counts lines for the whole chip only. One SM's lines need a run with --detail.");
  }
  log::Range range{catalog.details[0].first_cycle, 0};
  for (const log::BatchInfo& batch : catalog.details) {
    range = {std::min(range.from, batch.first_cycle), std::max(range.to, batch.last_cycle + 1)};
  }
  return range;
}

/// A warp is at an instruction from just after its previous issue until it issues this one.
WarpCyclesByLine sum_stays(log::Reader& reader, const TrackData& data) {
  const std::vector<log::Range>& bins = data.track.bins;
  WarpCyclesByLine lines;
  if (bins.empty()) return lines;
  const log::Detail detail = reader.detail({bins.front().from, bins.back().to}, data.spec.scope.id);
  for (const log::IssueRecord& issue : detail.issues) {
    const log::ProgramInfo* program = reader.catalog().program_of(issue.kernel);
    if (program == nullptr || issue.instruction >= program->instructions.size()) continue;
    const log::InstructionInfo& instruction = program->instructions[issue.instruction];
    const log::SourcePoint point = data.spec.rows == Rows::PtxLines ? instruction.ptx : instruction.shown;
    const log::Range stay{issue.cycle - std::min<std::uint64_t>(issue.waited, issue.cycle), issue.cycle + 1};
    auto bin = std::partition_point(bins.begin(), bins.end(), [&](log::Range at) { return at.to <= stay.from; });
    for (; bin != bins.end() && bin->from < stay.to; ++bin) {
      std::vector<double>& sums = lines[{program->file_of(point), point.line}];
      sums.resize(bins.size());
      sums[std::size_t(bin - bins.begin())] += double(cycles_in_both(*bin, stay));
    }
  }
  return lines;
}

}  // namespace

void read_sm_lines(log::Reader& reader, TrackData& data) {
  if (data.spec.formula != warp_states_metric || data.spec.cumulative) {
    throw InputError("Of one SM's lines, only the warps at each moment (sm.warp_states) can be shown.");
  }
  const log::Range recorded = recorded_range(reader.catalog());
  log::Track& track = data.track;
  track.quantity = log::Formula{data.spec.formula, reader.layout(), reader.catalog().run.chip.core_hz}.quantity();
  for (std::size_t bin = 0; bin + 1 < data.edges.size(); ++bin) {
    track.bins.push_back({data.edges[bin], data.edges[bin + 1]});
  }
  const WarpCyclesByLine lines = sum_stays(reader, data);
  if (lines.empty()) {
    throw InputError("Nothing of this SM was recorded here. The log's detail lies within cycles " +
                     std::to_string(recorded.from) + " to " + std::to_string(recorded.to) + '.');
  }
  // Where no stay was recorded, warps may still be in a wait that outlasts the recording, so 0 would be a guess.
  std::vector<bool> known(track.bins.size());
  for (const auto& entry : lines) {
    for (std::size_t bin = 0; bin < known.size(); ++bin) known[bin] = known[bin] || entry.second[bin] > 0;
  }
  track.values.resize(track.bins.size() * lines.size(), NAN);
  for (const auto& [line, sums] : lines) {
    for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
      const std::uint64_t cycles = cycles_in_both(track.bins[bin], recorded);
      if (known[bin]) track.values[bin * lines.size() + track.rows.size()] = float(sums[bin] / double(cycles));
    }
    track.rows.push_back({log::line_label(line.first, line.second), {log::Scope::Kind::Line, line.second, line.first}});
  }
}

}  // namespace warpsight::gui
