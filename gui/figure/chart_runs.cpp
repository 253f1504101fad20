#include "gui/figure/chart_runs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "gui/figure/figure.h"
#include "logformat/analysis/what_if.h"

namespace warpsight::gui {
namespace {

bool same_counters(const log::Schema& a, const log::Schema& b) {
  const auto same_metric = [](const log::MetricInfo& x, const log::MetricInfo& y) {
    return x.name == y.name && x.units == y.units && x.categories == y.categories && x.mark == y.mark;
  };
  const auto same_ratio = [](const log::RatioInfo& x, const log::RatioInfo& y) {
    return std::tie(x.name, x.scale, x.peak, x.numerator, x.denominator) ==
           std::tie(y.name, y.scale, y.peak, y.numerator, y.denominator);
  };
  return std::ranges::equal(a.ratios, b.ratios, same_ratio) && std::ranges::equal(a.metrics, b.metrics, same_metric);
}

std::optional<log::Formula> formula_if_known(const std::string& text, const log::Layout& layout, double core_hz) try {
  return log::Formula{is_speedup_name(text) ? "1 / seconds" : text, layout, core_hz};
} catch (const log::FormulaError&) {
  return {};
}

/// Logs of one program that have one label and different seeds are one bar.
void merge_seeds_by_label(ChartRuns& runs) {
  std::set<std::pair<QString, QString>> bars;
  std::set<std::tuple<QString, QString, std::uint64_t>> repeats;
  for (const ChartRun& run : runs.all) {
    bars.emplace(run.role.group, run.label);
    repeats.emplace(run.role.group, run.label, run.seed());
  }
  if (bars.size() == runs.all.size() || repeats.size() != runs.all.size()) return;
  std::map<QString, std::size_t> groups, series;
  for (ChartRun& run : runs.all) {
    RunRole& role = run.role;
    role.config = role.series = run.label;
    role.baseline = runs.all[0].label;
    role.group_colour = groups.try_emplace(role.group, groups.size()).first->second;
    role.series_colour = series.try_emplace(role.series, series.size()).first->second;
  }
}

void add_arithmetic(const log::KernelRow& row, ChartKernel& kernel) {
  if (!(row.cycles() > 0)) return;
  kernel.flops += row.flops_per_second * row.seconds;
  kernel.dram_bytes += row.dram_bytes_per_second * row.seconds;
  kernel.compute_cycles += std::fmax(row.compute_share, 0) * row.cycles();
  kernel.tensor_cycles += std::fmax(row.tensor_share, 0) * row.cycles();
}

class RunsReader {
 public:
  RunsReader(const Recipe& recipe, const OpenLog& open)
      : recipe_(recipe),
        chart_(recipe.chart.value_or(ChartSpec{})),
        range_(recipe.range.value_or(log::Range{})),
        open_(open) {}

  ChartRuns read(RunSummaries& summaries) && {
    using Kind = ChartSpec::Kind;
    const bool labelled = !recipe_.roles.empty(), several = recipe_.logs.size() > 1;
    const bool side_by_side = (chart_.kind == Kind::Bars || chart_.kind == Kind::Breakdown) && several && !labelled;
    runs_.all.resize(recipe_.logs.size());
    for (std::size_t index = 0; index < runs_.all.size(); ++index) {
      std::shared_ptr<log::Reader> reader;
      const auto open = [&] { return reader != nullptr ? reader : reader = open_(index); };
      ChartRun& run = runs_.all[index] = summaries.of(recipe_.logs[index], range_, open);
      run.label = label_of(recipe_, index);
      if (labelled) run.role = recipe_.roles[index];
      if (!run.role.place.isEmpty()) run.origin.name = run.role.place;
      if (chart_.kind == Kind::Scatter) {
        const QString against = text_of(chart_.against);
        if (!run.setting(against)) read_launches(*open(), run);
      } else if (side_by_side || (!several && !labelled) || chart_.kind == Kind::Roofline) {
        read_kernels(*open(), run, side_by_side);
      }
    }
    if (side_by_side) share_launches();
    if (!labelled) merge_seeds_by_label(runs_);
    return std::move(runs_);
  }

 private:
  void read_launches(log::Reader& reader, ChartRun& run) const {
    const auto across = formula_if_known(chart_.against, *run.layout, run.core_hz);
    const auto up = formula_if_known(chart_.formula, *run.layout, run.core_hz);
    if (!across || !up) return;
    const Contents contents{reader};
    for (const log::KernelRow& row : log::kernel_table(reader, range_)) {
      const log::Work work = log::work_of(*run.layout, std::array{&row});
      run.launches.push_back({contents.name_of(contents.index_of(*contents.catalog.kernel(row.kernel))),
                              text_of(work.mark()),
                              {work.value(*run.layout, *across), work.value(*run.layout, *up)}});
    }
  }

  void read_kernels(log::Reader& reader, ChartRun& run, bool side_by_side) {
    const std::vector<log::KernelRow> rows = log::kernel_table(reader, range_);
    const std::vector<log::KernelSide> sides = log::kernels_of(reader.catalog());
    const std::vector<QString> names = distinct_names(sides);
    for (const log::KernelSide& side : sides) {
      const std::size_t colour = run.kernels.size();
      run.kernels.push_back({names[colour], colour, log::work_of(*run.layout, rows, side.launches)});
      for (const std::uint32_t id : side.launches) {
        if (const log::KernelRow* row = log::row_of(rows, id)) add_arithmetic(*row, run.kernels.back());
      }
    }
    if (!side_by_side) return;
    coverages_.emplace_back();
    for (const log::KernelSide& side : sides) coverages_.back().emplace_back(reader.catalog(), rows, side.launches);
    find_partners(sides, run);
  }

  void find_partners(const std::vector<log::KernelSide>& sides, ChartRun& run) {
    const bool is_first = &run == runs_.all.data();
    if (is_first) first_sides_ = sides;
    // Both lists are in the order of their first launches.
    const auto place = [](const std::vector<log::KernelSide>& all, const log::KernelSide& side) {
      const auto first_launch = [](const log::KernelSide& other) { return other.launches[0]; };
      return std::size_t(std::ranges::lower_bound(all, side.launches[0], {}, first_launch) - all.begin());
    };
    for (const log::KernelPair& pair :
         log::pair_kernels(first_sides_, sides, is_first ? log::NamePairs{} : recipe_.comparing.pairs)) {
      if (pair.by_order || pair.a.launches.empty() || pair.b.launches.empty()) continue;
      run.kernels[place(sides, pair.b)].partner = place(first_sides_, pair.a);
    }
  }

  /// A log is only read again if some of a kernel's timed launches have no equal in the other runs.
  void share_launches() {
    std::vector<std::vector<log::Coverage*>> partners(first_sides_.size());
    for (std::size_t index = 0; index < runs_.all.size(); ++index) {
      for (const ChartKernel& kernel : runs_.all[index].kernels) {
        if (kernel.partner != log::none) partners[kernel.partner].push_back(&coverages_[index][kernel.colour]);
      }
    }
    for (const auto& coverages : partners) log::keep_equal_work(coverages);
    for (std::size_t index = 0; index < runs_.all.size(); ++index) {
      ChartRun& run = runs_.all[index];
      std::vector<log::KernelRow> rows;
      std::vector<log::KernelSide> sides;
      for (ChartKernel& kernel : run.kernels) {
        const log::Coverage& coverage = coverages_[index][kernel.colour];
        const auto kept = std::count(coverage.whole.begin(), coverage.whole.end(), true);
        if (kernel.partner == log::none || (kept > 0 && kept == kernel.work.known())) continue;
        kernel.shared = log::Work{};
        if (kept == 0) continue;
        if (sides.empty()) {
          const std::shared_ptr<log::Reader> reader = open_(index);
          rows = log::kernel_table(*reader, range_);
          sides = log::kernels_of(reader->catalog());
        }
        kernel.shared = log::work_of(*run.layout, rows, log::covered(coverage, sides.at(kernel.colour).launches));
      }
    }
  }

  const Recipe& recipe_;
  ChartSpec chart_;
  log::Range range_;
  const OpenLog& open_;
  ChartRuns runs_;
  std::vector<log::KernelSide> first_sides_;
  std::vector<std::vector<log::Coverage>> coverages_;  ///< By run, then kernel.
};

}  // namespace

std::optional<QString> ChartRun::setting(const QString& key) const {
  if (const auto own = own_settings.find(key); own != own_settings.end()) return own->second;
  if (const auto usual = usual_settings->find(key); usual != usual_settings->end()) return usual->second;
  if (const auto part = std::ranges::find(role.parts, key, &LabelPart::key); part != role.parts.end())
    return part->value;
  return key == "gpu" ? std::optional{origin.gpu} : std::nullopt;
}

ChartRun RunSummaries::of(const std::string& path, log::Range range,
                          const std::function<std::shared_ptr<log::Reader>()>& open) {
  if (const auto found = known_.find({path, range.from, range.to}); found != known_.end()) return found->second;
  const std::shared_ptr<log::Reader> reader = open();
  const log::RunInfo& info = reader->catalog().run;
  log::RunTotals totals = log::run_totals(*reader, range);
  ChartRun run{.path = path,
               .role = {.benchmark = text_of(info.target), .group = text_of(info.target)},
               .core_hz = info.chip.core_hz,
               .roof = log::roofline(info.chip),
               .work = std::move(totals.work),
               .extent = std::move(totals.extent),
               .origin = origin_of(*reader, path)};

  run.what_if = text_of(log::what_if_of(reader->catalog()));

  const auto known = std::ranges::find_if(
      layouts_, [&](const auto& layout) { return same_counters(layout->schema(), reader->layout().schema()); });
  run.layout =
      known != layouts_.end() ? *known : layouts_.emplace_back(std::make_shared<log::Layout>(reader->layout()));

  SettingValues settings;
  for (auto& setting : settings_of(reader->catalog())) settings.insert(std::move(setting));
  if (usual_settings_ == nullptr) usual_settings_ = std::make_shared<const SettingValues>(settings);
  run.usual_settings = usual_settings_;
  for (const auto& [key, usual] : *usual_settings_) {
    const auto own = settings.extract(key);
    if (!own) run.own_settings[key] = std::nullopt;
    if (own && own.mapped() != usual) run.own_settings[key] = own.mapped();
  }
  run.own_settings.insert(settings.begin(), settings.end());
  return known_[{path, range.from, range.to}] = std::move(run);
}

bool ChartRuns::has_setting(const QString& key) const {
  return std::ranges::any_of(all, [&](const ChartRun& run) { return run.setting(key).has_value(); });
}

bool ChartRuns::labelled() const {
  return std::ranges::none_of(all, [](const ChartRun& run) { return run.role.series.isEmpty(); });
}

bool ChartRuns::clocks_differ() const {
  // The clock also falls under load, by nearly as much in any two runs of the same work.
  constexpr double tolerance = 0.005;
  const bool grouped = labelled();
  std::map<QString, const ChartRun*> firsts;
  return std::ranges::any_of(all, [&](const ChartRun& run) {
    if (!(run.core_hz > 0)) return false;
    const ChartRun& first = *firsts.try_emplace(grouped ? run.role.group : "", &run).first->second;
    return first.core_hz != run.core_hz || std::abs(first.work.slowness - run.work.slowness) > tolerance;
  });
}

ChartRuns read_chart_runs(const Recipe& recipe, const OpenLog& open, RunSummaries* summaries) {
  RunSummaries own;
  return RunsReader{recipe, open}.read(summaries != nullptr ? *summaries : own);
}

bool is_speedup_name(const std::string& formula) {
  return text_of(formula).trimmed().toLower().remove('-') == "speedup";
}

ChartFormula::ChartFormula(std::string text, const ChartRuns& runs) : text_(std::move(text)) {
  for (const ChartRun& run : runs.all) {
    if (const std::optional<log::Formula>& formula = for_run(run)) {
      first_ = &*formula;
      return;
    }
  }
  log::Formula{text_, *runs.all[0].layout, 1}.terms();  // It throws, with the cause.
}

const std::optional<log::Formula>& ChartFormula::for_run(const ChartRun& run) const {
  const std::pair key{run.layout.get(), run.core_hz};
  const auto found = formulas_.find(key);
  if (found != formulas_.end()) return found->second;
  return formulas_.emplace(key, formula_if_known(text_, *run.layout, run.core_hz)).first->second;
}

double ChartFormula::value(const ChartRun& run, const log::Work& work) const {
  const std::optional<log::Formula>& formula = for_run(run);
  return formula && work.known() > 0 ? work.value(*run.layout, *formula) : NAN;
}

QString ChartFormula::mark(const ChartRun& run) const {
  const std::optional<log::Formula>& formula = for_run(run);
  return formula ? text_of(formula->quantity().mark) : QString{};
}

std::string default_sweep_formula(const ChartRuns& runs) { return runs.clocks_differ() ? "seconds" : "cycles"; }

}  // namespace warpsight::gui
