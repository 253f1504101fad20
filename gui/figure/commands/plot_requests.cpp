#include "gui/figure/commands/plot_requests.h"

#include <QRegularExpression>
#include <algorithm>

#include "gui/model/address_track.h"
#include "gui/model/sweep.h"

namespace warpsight::gui {
namespace {

/// One `-m`.
struct PlotRequest {
  explicit PlotRequest(const std::string& given) : whole(given), formula(given) {
    static const QRegularExpression with_form{R"(\A([^?]*|.*:.*):([a-z]+)\z)"};
    const QRegularExpressionMatch match = with_form.match(text_of(given));
    if (!match.hasMatch()) return;
    formula = match.captured(1).toStdString();
    form = match.captured(2).toStdString();
  }

  std::string whole, formula, form;
};

class ContentMaker {
 public:
  ContentMaker(const PlotArguments& given, FigureFormat format, FigureLogs& logs, const Recipe& recipe)
      : given_(given), totals_(given.table || is_table(format)), logs_(logs), recipe_(recipe) {}

  /// Tracks that follow one another share a panel and its time axis.
  std::vector<Recipe> make() {
    if (given_.against.size() > 2) throw InputError("--against can be given twice, for a heatmap, but no more");
    // Beside a sweep's charts, nobody means a track with a line for each of its points.
    const auto is_chart = [&](const std::string& text) { return chart_for(PlotRequest{text}).has_value(); };
    totals_ = totals_ || (is_sweep(text_of(recipe_.logs[0])) && std::ranges::any_of(given_.metrics, is_chart));
    std::vector<Recipe> panels;
    for (const std::string& text : given_.metrics) {
      const PlotRequest request{text};
      if (const std::optional<ChartSpec> chart = chart_for(request)) {
        panels.push_back({.chart = chart});
        continue;
      }
      if (panels.empty() || panels.back().chart) panels.emplace_back();
      std::vector<TrackSpec>& tracks = panels.back().arrangement.tracks;
      if (text == "addresses") {
        std::ranges::copy(busiest_address_tracks(*first_log(), recipe_.range.value_or(log::Range{})),
                          std::back_inserter(tracks));
      } else {
        tracks.push_back(track_for_request(request));
      }
    }
    const auto is_against = [](const Recipe& panel) { return panel.chart && !panel.chart->against.empty(); };
    if (!given_.against.empty() && std::ranges::none_of(panels, is_against))
      throw InputError("--against needs a --metric with no form, or with the form heatmap or pareto");
    if (panels.size() > 1 || !given_.columns || !given_.each.empty() || panels[0].arrangement.tracks.size() < 2)
      return panels;
    std::vector<Recipe> apart;
    for (const TrackSpec& track : panels[0].arrangement.tracks) apart.push_back({{{track}}});
    return apart;
  }

 private:
  std::optional<ChartSpec> chart_for(const PlotRequest& request) const {
    using Kind = ChartSpec::Kind;
    static const std::map<std::string, Kind> without_metric{{"roofline", Kind::Roofline},
                                                            {"settings", Kind::Settings},
                                                            {"breakdown", Kind::Breakdown},
                                                            {"memory", Kind::Memory},
                                                            {"launches", Kind::Launches}};
    static const std::map<std::string, Kind> forms{{"launches", Kind::Launches},
                                                   {"bars", Kind::Bars},
                                                   {"histogram", Kind::Histogram},
                                                   {"breakdown", Kind::Breakdown}};
    if (without_metric.contains(request.whole)) return ChartSpec{without_metric.at(request.whole)};
    if (forms.contains(request.form)) return ChartSpec{forms.at(request.form), request.formula};
    if (request.whole == "kernels" || request.whole == "blocks" || request.whole == "ranges" ||
        request.whole == "pipeline" || request.whole == "addresses" || request.form == "addresses")
      return {};
    const std::vector<std::string>& against = given_.against;
    if (request.form == "pareto") {
      if (against.size() != 1) throw InputError("a Pareto chart needs one --against, for its second metric");
      return ChartSpec{Kind::Pareto, request.formula, against[0]};
    }
    if (against.size() == 2 && (request.form.empty() || request.form == "heatmap"))
      return ChartSpec{
          .kind = Kind::Heatmap, .formula = request.formula, .against = against[0], .against_up = against[1]};
    if (against.size() == 1 && request.form.empty()) return ChartSpec{Kind::Scatter, request.formula, against[0]};
    if (is_speedup_name(request.formula) && !request.form.empty())
      throw InputError("a speed-up is of whole runs: draw it as bars or pareto, or --against one setting or two");
    const bool as_bars = is_speedup_name(request.formula) || totals_;
    return as_bars && request.form.empty() ? std::optional{ChartSpec{Kind::Bars, request.formula}} : std::nullopt;
  }

  TrackSpec track_for_request(const PlotRequest& request) {
    using Kind = TrackSpec::Kind;
    static const std::map<std::string, std::optional<Kind>> kinds{
        {"", std::nullopt}, {"line", Kind::Line}, {"stack", Kind::Stack}, {"heatmap", Kind::Heatmap}};
    const auto& [whole, formula, form] = request;
    if (whole == "kernels") return kernels_track();
    if (whole == "blocks") return blocks_track();
    if (whole == "ranges") return ranges_track();
    if (whole == "pipeline") return pipeline_track();
    if (form == "addresses") return parse_address_track(first_log()->layout().schema(), formula);
    if (form == "source" || form == "ptx") return split_track(formula, form == "ptx" ? Rows::PtxLines : Rows::Lines);
    if (form == "difference") {
      if (chosen_logs().size() < 2) throw InputError("a difference needs two logs or more, the baseline first");
      TrackSpec track = track_for(contents_with(formula), formula, Kind::Heatmap);
      track.difference = true;
      return track;
    }
    if (kinds.contains(form)) return track_for(contents_with(formula), formula, kinds.at(form));
    throw InputError("there is no form \"" + form +
                     "\"; choose one of: line, stack, heatmap, difference, source, ptx, bars, histogram, breakdown, "
                     "pareto, addresses, launches");
  }

  const std::vector<std::string>& chosen_logs() {
    if (chosen_.empty()) chosen_ = logs_.choose_runs(recipe_).logs;
    return chosen_;
  }

  std::shared_ptr<log::Reader> first_log() { return logs_.opener(chosen_logs())(0); }

  /// Of the first log that has `formula`, which says what kind of track suits it.
  Contents contents_with(const std::string& formula) {
    const OpenLog open = logs_.opener(chosen_logs());
    for (std::size_t index = 0;; ++index) {
      Contents contents{*open(index)};
      if (index + 1 == chosen_.size() || quantity_of(contents, formula)) return contents;
    }
  }

  const PlotArguments& given_;
  bool totals_;  ///< A metric with no form stands for bars.
  FigureLogs& logs_;
  const Recipe& recipe_;
  std::vector<std::string> chosen_;
};

}  // namespace

void set_content(const PlotArguments& given, FigureFormat format, FigureLogs& logs, Recipe& recipe) {
  recipe.chart.reset();
  recipe.numbers.clear();
  recipe.arrangement.tracks.clear();
  recipe.panels = ContentMaker{given, format, logs, recipe}.make();
  if (recipe.panels.size() > 1) return;
  recipe.chart = recipe.panels[0].chart;
  recipe.arrangement.tracks = recipe.panels[0].arrangement.tracks;
  recipe.panels.clear();
}

}  // namespace warpsight::gui
