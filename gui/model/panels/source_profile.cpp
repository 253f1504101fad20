#include "gui/model/panels/source_profile.h"

#include <functional>
#include <set>
#include <tuple>

#include "gui/model/format.h"
#include "gui/model/warp_states.h"
#include "logformat/analysis/diff.h"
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

using LineKey = std::pair<std::string, std::uint32_t>;

/// The kernel whose launches take most of the time. Warps' time by itself would favour the one with the most warps.
struct CostliestKernel {
  /// Among all launches, or among those that one line of Python made.
  CostliestKernel(const log::Catalog& catalog, log::Range range, const std::vector<RankedLine>& ptx,
                  const LineKey* made_at) {
    const auto caller_of = [&](const log::LaunchRecord& kernel) {
      const log::RangeInfo* call = catalog.caller_of(kernel);
      return call != nullptr ? LineKey{call->file, call->line} : LineKey{};
    };
    double all = 0, most = 0;
    for (const log::KernelSide& side : log::kernels_of(catalog)) {
      std::map<LineKey, double> by_caller;
      double cycles = 0;
      for (const std::uint32_t id : side.launches) {
        const log::LaunchRecord& kernel = *catalog.kernel(id);
        if (!kernel.has_time() || !range.overlaps({kernel.start_cycle, kernel.end.end_cycle})) continue;
        const auto own = double(std::min(range.to, kernel.end.end_cycle) - std::max(range.from, kernel.start_cycle));
        all += own;
        if (made_at != nullptr && caller_of(kernel) != *made_at) continue;
        cycles += own;
        by_caller[caller_of(kernel)] += own;
      }
      kernels += cycles > 0;
      if (cycles <= most) continue;
      most = cycles;
      name = text_of(side.short_name);
      program = catalog.program_of(side.launches[0]);
      caller = std::ranges::max_element(by_caller, {}, [](const auto& entry) { return entry.second; })->first;
    }
    share = log::quotient(most, all);
    if (program == nullptr) return;
    std::set<std::pair<std::string_view, std::uint32_t>> own;
    for (const log::InstructionInfo& instruction : program->instructions) {
      if (instruction.ptx.file < program->files.size())
        own.emplace(program->files[instruction.ptx.file], instruction.ptx.line);
    }
    for (const RankedLine& line : ptx) {
      if (line.weight > 0 && own.contains({line.file, line.line})) lines.push_back(&line);
    }
  }

  /// The source line that its PTX spends most on, or the line of Python that launched it if it has no source.
  LineKey heaviest_line() const {
    std::map<LineKey, double> weights;
    for (const RankedLine* line : lines) weights[{line->other_file, line->other_line}] += line->weight;
    if (weights.empty()) return {};
    const LineKey top = std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; })->first;
    return top.first == lines[0]->file && !caller.first.empty() ? caller : top;
  }

  QString name;
  double share = 0;
  std::size_t kernels = 0;  ///< That it was chosen among.
  const log::ProgramInfo* program = nullptr;
  LineKey caller;
  std::vector<const RankedLine*> lines;  ///< Of its PTX.
};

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
  std::optional<CostliestKernel> costliest;
  if (profile.file.empty() && measure == warp_states_metric && !profile.by_highest) {
    costliest.emplace(reader.catalog(), range, profile.ptx, nullptr);
    std::tie(profile.file, profile.line) = costliest->heaviest_line();
    if (!profile.file.empty() && costliest->kernels > 1)
      profile.kernel = "Costliest kernel: " + costliest->name + ", " + format_share(costliest->share) + " of the time";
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
  // Where nothing was timed, there may still be a mistake to show.
  for (const log::Message& message : reader.catalog().messages) {
    if (profile.file.empty() && message.is_report())
      std::tie(profile.file, profile.line) = std::tie(message.file, message.line);
  }
  const RankedLine* ptx = heaviest(profile.ptx, [&](const RankedLine& line) {
    return line.other_file == profile.file && line.other_line == profile.line;
  });
  const auto any = [](const RankedLine&) { return true; };
  const bool is_caller = ptx == nullptr && std::ranges::any_of(callers, [&](const log::LineRow& row) {
                           return row.file == profile.file && row.line == profile.line;
                         });
  // A calling line stands beside the PTX of the costliest kernel that it launched.
  if (is_caller) {
    profile.ptx_is_of_source = false;
    const LineKey caller{profile.file, profile.line};
    if (!costliest) costliest.emplace(reader.catalog(), range, profile.ptx, &caller);
    if (!costliest->lines.empty()) ptx = *std::ranges::max_element(costliest->lines, {}, &RankedLine::weight);
    if (ptx != nullptr && profile.kernel.isEmpty())
      profile.kernel =
          "This line's costliest kernel: " + costliest->name + ", " + format_share(costliest->share) + " of the time";
  }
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
