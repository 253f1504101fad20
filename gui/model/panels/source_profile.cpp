#include "gui/model/panels/source_profile.h"

#include <functional>
#include <tuple>

#include "gui/model/format.h"
#include "logformat/analysis/formula.h"
#include "logformat/analysis/ranges.h"
#include "logformat/analysis/stretches.h"

namespace warpsight::gui {
namespace {

const RankedLine* heaviest(const std::vector<RankedLine>& lines, const std::function<bool(const RankedLine&)>& counts) {
  const RankedLine* best = nullptr;
  for (const RankedLine& line : lines) {
    if (counts(line) && (best == nullptr || line.weight > best->weight)) best = &line;
  }
  return best;
}

void weigh_by_highest_ptx(SourceProfile& profile) {
  std::map<std::pair<std::string, std::uint32_t>, double> highest;
  for (const RankedLine& line : profile.ptx) {
    double& weight = highest.try_emplace({line.other_file, line.other_line}, line.weight).first->second;
    weight = std::max(weight, line.weight);
  }
  for (RankedLine& line : profile.source) {
    if (const auto found = highest.find({line.file, line.line}); found != highest.end()) line.weight = found->second;
  }
}

}  // namespace

SourceProfile read_source_profile(log::Reader& reader, log::Range range, const std::string& measure,
                                  SourceProfile profile) {
  const log::Formula formula{measure, reader.layout(), reader.catalog().run.chip.core_hz};
  const log::ElapsedCycles time{double(std::min(range.to, reader.catalog().cycles) - range.from),
                                double(log::Stretches::with_time(reader.catalog()).cycles_in(range))};
  for (const bool ptx : {false, true}) {
    for (log::LineRow& row : log::line_table(reader, {range, ptx})) {
      const double weight = formula.total_of_columns(row.counts, time);
      (ptx ? profile.ptx : profile.source).push_back({std::move(row), std::isfinite(weight) ? weight : 0});
      if (!ptx && formula.quantity().is_counter) profile.total += weight;
    }
  }
  if (profile.by_highest) weigh_by_highest_ptx(profile);
  // If the user chose a line of PTX, show it beside the source line that it came from.
  for (const RankedLine& line : profile.ptx) {
    if (line.file != profile.file || line.line != profile.line || line.other_file == line.file) continue;
    profile.ptx_line = line.line;
    profile.file = line.other_file;
    profile.line = line.other_line;
    break;
  }
  // The lines that launched the kernels are all that is known of the source of a kernel with no line information.
  const RankedLine* own = heaviest(profile.source, [](const RankedLine&) { return true; });
  const bool has_own_source = own != nullptr && own->file != own->other_file;
  if (has_own_source && profile.file.empty()) std::tie(profile.file, profile.line) = std::tie(own->file, own->line);
  const std::vector<log::LineRow> callers = log::caller_table(reader, range);
  for (const log::LineRow& row : callers) {
    const double weight = formula.total_of_columns(row.counts, time);
    profile.source.insert(profile.source.begin(), {row, std::isfinite(weight) ? weight : 0});
  }
  const auto in_file = [&](const RankedLine& line) { return profile.file.empty() || line.file == profile.file; };
  if (const RankedLine* top = heaviest(profile.source, in_file); top != nullptr && profile.line == 0) {
    profile.file = top->file;
    profile.line = top->line;
  }
  const RankedLine* ptx = heaviest(profile.ptx, [&](const RankedLine& line) {
    return line.other_file == profile.file && line.other_line == profile.line;
  });
  const auto any = [](const RankedLine&) { return true; };
  const bool is_caller = ptx == nullptr && std::ranges::any_of(callers, [&](const log::LineRow& row) {
                           return row.file == profile.file && row.line == profile.line;
                         });
  // The PTX is known to be a calling line's only if no other line launched any.
  if (is_caller && callers.size() == 1) ptx = heaviest(profile.ptx, any);
  if (ptx != nullptr && profile.ptx_line == 0) profile.ptx_line = ptx->line;
  if (ptx == nullptr && !is_caller) ptx = heaviest(profile.ptx, any);
  if (ptx != nullptr) profile.ptx_file = ptx->file;

  for (const std::string& file : {profile.file, profile.ptx_file}) {
    if (profile.texts.contains(file)) continue;
    if (const std::optional<std::string> text = reader.source(file)) {
      profile.texts[file] =
          std::make_shared<QStringList>(text_of(*text).remove('\r').replace('\t', "    ").split('\n'));
    }
  }
  return profile;
}

}  // namespace warpsight::gui
