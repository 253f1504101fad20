#include "gui/model/model.h"

#include <algorithm>

#include "gui/model/address_track.h"
#include "gui/model/proofs.h"
#include "logformat/analysis/findings.h"
#include "logformat/profile/measured_log.h"

namespace warpsight::gui {
namespace {

constexpr int replay_tick_ms = 33;
constexpr double replay_crossing_ms = 20'000;

/// The middle of the longest kernel, where the chip is likely to have something to show.
double opening_cursor(const log::Catalog& catalog) {
  const auto longest = std::max_element(catalog.kernels.begin(), catalog.kernels.end(), [](auto& a, auto& b) {
    return std::pair{a.timed, a.cycles()} < std::pair{b.timed, b.cycles()};
  });
  if (longest == catalog.kernels.end()) return double(catalog.cycles) / 2;
  return middle_of_work(*longest);
}

}  // namespace

Model::Model(Worker& worker, const QString& path, QString label, Document::Access beside)
    : document_(worker, path, std::move(beside)), label_(std::move(label)), proofs_(new Proofs{this}) {
  connect(&document_, &Document::changed, this, &Model::take_contents);
  connect(&replay_, &QTimer::timeout, this, &Model::advance);
}

void Model::take_contents() {
  const log::Catalog& catalog = contents().catalog;
  const bool at_newest = double(viewport_.cursor() + 1) >= viewport_.whole_axis().to();
  lay_out_logs();
  if (catalog.live() && at_newest) viewport_.set_cursor(double(catalog.cycles));
  if (awaited_) show_when_reached(*awaited_);
  // A live run may open its first range long after the window.
  const bool ranges_are_new = !catalog.ranges.empty() && !std::exchange(has_ranges_, true);
  if (open_ && ranges_are_new && std::ranges::count(tracks_, TrackSpec::Kind::Ranges, &TrackSpec::kind) == 0) {
    tracks_.insert(tracks_.begin(), ranges_track());
    Q_EMIT tracks_changed();
  }
  if (std::exchange(open_, true)) return;
  tracks_ = default_tracks(contents());
  if (!catalog.live()) viewport_.set_cursor(opening_cursor(catalog));
  Q_EMIT opened();
}

void Model::lay_out_logs() {
  std::vector<Model*> models = compared();
  models.push_back(this);
  std::vector<const log::Catalog*> catalogs;
  for (const Model* model : models) catalogs.push_back(&model->contents().catalog);
  const auto folds = models.size() > 1 ? align_logs(catalogs, comparing_, folding_)
                                       : std::vector{folding_ ? contents().folds : nullptr};
  // The runs of one benchmark are told apart by the rest of their labels.
  qsizetype shared = 0;
  for (qsizetype at = label_.indexOf(" / "); at >= 0; at = label_.indexOf(" / ", at + 1)) {
    const QString group = label_.left(at + 3);
    if (std::ranges::all_of(models, [&](auto* model) { return model->label_.startsWith(group); }))
      shared = group.size();
  }
  shown_.clear();
  for (const Model* model : models) {
    shown_.push_back(
        {model->label_.mid(shared), model->document_.contents(), folds[shown_.size()], model->document_.access()});
  }
  viewport_.set_log(contents().catalog.cycles, folds.back(), clock_of(contents().catalog, true));
  Q_EMIT logs_changed();
}

TimeAxis Model::axis_of(std::size_t shown) const {
  return shown + 1 == shown_.size() ? viewport_.axis() : viewport_.axis().on(shown_[shown].folds);
}

log::Range Model::range_of(std::size_t shown) const {
  const std::optional<log::Range>& selection = viewport_.selection();
  if (!selection || shown + 1 == shown_.size()) return viewport_.range();
  // A pause just before the selection's end is the other log's time for the same launch.
  return TimeAxis{shown_.back().folds, double(selection->from), double(selection->to)}.on(shown_[shown].folds).range();
}

void Model::set_folding(bool folding) {
  folding_ = folding;
  lay_out_logs();
}

void Model::set_tracks(std::vector<TrackSpec> tracks) {
  tracks_ = std::move(tracks);
  Q_EMIT tracks_changed();
}

void Model::add_busiest_maps() {
  document_.ask(
      choosing_buffers_,
      [range = viewport_.selection().value_or(viewport_.axis().range())](log::Reader& reader) {
        return busiest_address_tracks(reader, range);
      },
      [this](const std::vector<TrackSpec>& tracks, const QString& error) {
        if (!error.isEmpty()) Q_EMIT notice_wanted(error);
        for (auto track = tracks.rbegin(); track != tracks.rend(); ++track) add_track(*track);
      });
}

void Model::add_track(const TrackSpec& spec) {
  if (spec.kind == TrackSpec::Kind::Addresses && spec.scope.kind != log::Scope::Kind::Buffer) return add_busiest_maps();
  auto place = std::find_if(tracks_.begin(), tracks_.end(), [&](auto& old) { return old.shows_same(spec); });
  // These are tall, and are read against the kernels' bars.
  const bool goes_on_top = spec.kind == TrackSpec::Kind::Addresses || spec.kind == TrackSpec::Kind::Pipeline;
  if (place == tracks_.end())
    place = tracks_.insert(goes_on_top ? std::ranges::find_if_not(tracks_, &TrackSpec::has_lanes) : place, spec);
  const auto index = std::size_t(place - tracks_.begin());
  tracks_[index].transient = false;
  Q_EMIT tracks_changed();
  Q_EMIT track_wanted(index);
}

void Model::replace_track(std::size_t index, const TrackSpec& spec) {
  if (index >= tracks_.size()) return;
  tracks_[index] = spec;
  Q_EMIT tracks_changed();
}

void Model::remove_track(std::size_t index) {
  if (index >= tracks_.size()) return;
  tracks_.erase(tracks_.begin() + std::ptrdiff_t(index));
  Q_EMIT tracks_changed();
}

void Model::move_track(std::size_t from, std::size_t to) {
  if (from >= tracks_.size() || to >= tracks_.size()) return;
  const TrackSpec moved = tracks_[from];
  tracks_.erase(tracks_.begin() + std::ptrdiff_t(from));
  tracks_.insert(tracks_.begin() + std::ptrdiff_t(to), moved);
  Q_EMIT tracks_changed();
}

void Model::show_transient(std::vector<TrackSpec> tracks) {
  std::erase_if(tracks_, [](const TrackSpec& track) { return track.transient; });
  std::erase_if(tracks, [this](const TrackSpec& track) {
    return std::any_of(tracks_.begin(), tracks_.end(), [&](auto& old) { return old.shows_same(track); });
  });
  for (TrackSpec& track : tracks) track.transient = true;
  tracks_.insert(std::ranges::find_if_not(tracks_, &TrackSpec::has_lanes), tracks.begin(), tracks.end());
  Q_EMIT tracks_changed();
  if (tracks.empty()) return;
  Q_EMIT track_wanted(0);
  Q_EMIT track_wanted(std::size_t(std::ranges::find(tracks_, true, &TrackSpec::transient) - tracks_.begin()));
}

void Model::set_formulas(std::vector<NamedFormula> formulas) {
  formulas_ = std::move(formulas);
  Q_EMIT formulas_changed();
}

Arrangement Model::arrangement() const {
  Arrangement result{tracks_, formulas_, viewport_.clock().hz > 0, folding_};
  for (TrackSpec& track : result.tracks) track.transient = false;
  return result;
}

void Model::arrange(const Arrangement& arrangement) {
  viewport_.set_microseconds(arrangement.microseconds);
  set_folding(arrangement.fold);
  for (const NamedFormula& formula : arrangement.formulas) {
    if (std::find(formulas_.begin(), formulas_.end(), formula) == formulas_.end()) formulas_.push_back(formula);
  }
  Q_EMIT formulas_changed();
  if (!arrangement.tracks.empty()) set_tracks(arrangement.tracks);
}

std::vector<Model*> Model::compared() const {
  std::vector<Model*> others;
  for (const QPointer<Model>& other : compared_) {
    if (other) others.push_back(other);
  }
  return others;
}

void Model::compare_with(const std::vector<Model*>& others) {
  for (const QMetaObject::Connection& watch : std::exchange(watches_, {})) disconnect(watch);
  compared_.clear();
  for (Model* other : others) {
    if (other == this || std::find(compared_.begin(), compared_.end(), other) != compared_.end()) continue;
    compared_.emplace_back(other);
    watches_.push_back(connect(other, &QObject::destroyed, this, [this] { compare_with(compared()); }));
    watches_.push_back(connect(&other->document_, &Document::changed, this, &Model::lay_out_logs));
  }
  lay_out_logs();
  Q_EMIT compared_changed();
  const std::vector<Model*> all = compared();
  const auto card = std::ranges::find_if(all, [](Model* other) { return log::is_measured(other->contents().catalog); });
  if (card == all.end() || tracks_ != default_tracks(contents())) return;
  std::vector<TrackSpec> sampled = default_tracks((*card)->contents());
  std::erase_if(sampled, [this](const TrackSpec& track) {
    return !track.formula.empty() && !quantity_of(contents(), track.formula);
  });
  set_tracks(std::move(sampled));
}

void Model::set_comparing(Comparing comparing) {
  comparing_ = std::move(comparing);
  lay_out_logs();
}

void Model::show_when_reached(log::Range range) {
  awaited_ = range;
  if (contents().catalog.live() && contents().catalog.cycles <= range.to) return;
  awaited_.reset();
  viewport_.show(range);
  viewport_.set_cursor(double(range.from + range.to) / 2);
}

void Model::go_to_line(const std::string& file, std::uint32_t line) {
  show_transient({activity_track(contents(), {log::Scope::Kind::Line, line, file})});
  Q_EMIT line_wanted(file, line);
}

void Model::show_finding(const log::Finding& finding) {
  viewport_.select(finding.range);
  viewport_.show_around(finding.range);
  if (const auto& range = viewport_.selection()) viewport_.set_cursor(double(range->to) - double(range->cycles()) / 3);
  std::vector<TrackSpec> evidence;
  if (finding.rule == "starved_pipeline") evidence.push_back(pipeline_track());
  if (!finding.file.empty()) {
    evidence.push_back(activity_track(contents(), {log::Scope::Kind::Line, finding.line, finding.file}));
  }
  if (!finding.metric.empty()) {
    const auto kind = finding.by_unit ? std::optional{TrackSpec::Kind::Heatmap} : std::nullopt;
    evidence.push_back(track_for(contents(), finding.metric, kind));
  }
  show_transient(std::move(evidence));
  if (!finding.file.empty()) Q_EMIT line_wanted(finding.file, finding.line);
}

void Model::want_figure(std::vector<TrackSpec> tracks, std::optional<ChartSpec> chart) {
  Recipe recipe{.arrangement = arrangement(), .chart = std::move(chart)};
  for (TrackSpec& track : tracks) track.transient = false;
  recipe.arrangement.tracks = std::move(tracks);
  recipe.arrangement.formulas.clear();
  for (const Model* other : compared()) recipe.logs.push_back(other->document_.path().toStdString());
  recipe.logs.push_back(document_.path().toStdString());
  if (shown_.size() > 1) {
    recipe.comparing = comparing_;
    for (const ShownLog& shown : shown_) recipe.labels.push_back(shown.label.toStdString());
  }

  // A figure's cycles are its first log's. A chart of several logs is of their whole runs.
  const TimeAxis first = axis_of(0);
  if (recipe.chart && shown_.size() == 1) recipe.range = viewport_.selection();
  if (!recipe.chart && viewport_.axis() != viewport_.whole_axis()) recipe.range = first.range();
  for (const Bookmark& mark : viewport_.bookmarks()) {
    const double cycle = first.cycle_at(viewport_.axis().fraction(double(mark.cycle)));
    recipe.annotations.push_back({std::uint64_t(std::round(std::max(cycle, 0.0))), mark.name.toStdString()});
  }
  Q_EMIT figure_wanted(recipe);
}

void Model::set_playing(bool playing) {
  const log::Range range = viewport_.selection().value_or(viewport_.whole_axis().range());
  if (playing && (viewport_.cursor() < range.from || viewport_.cursor() + 1 >= range.to)) {
    viewport_.set_cursor(double(range.from));
  }
  playing ? replay_.start(replay_tick_ms) : replay_.stop();
  Q_EMIT playing_changed();
}

void Model::advance() {
  if (std::uint64_t(replay_cycle_) != viewport_.cursor()) replay_cycle_ = double(viewport_.cursor());
  const TimeAxis axis = viewport_.axis();
  const double last = double(viewport_.selection().value_or(viewport_.whole_axis().range()).to - 1);
  replay_cycle_ = axis.cycle_at(axis.fraction(replay_cycle_) + speed_ * replay_tick_ms / replay_crossing_ms);
  viewport_.set_cursor(std::min(replay_cycle_, last));
  viewport_.reveal_cursor();
  if (replay_cycle_ >= last) set_playing(false);
}

void Model::step(bool forwards) {
  set_playing(false);
  document_.ask(
      stepping_,
      [forwards, cursor = viewport_.cursor()](log::Reader& reader) {
        const auto sample_at = [&](std::uint64_t cycle) {
          return reader.series({.edges = {cycle, cycle + 1}, .terms = {log::Term{}}}).bins.at(0);
        };
        const log::Range here = sample_at(cursor);
        const log::Range next = sample_at(forwards ? here.to : std::max<std::uint64_t>(here.from, 1) - 1);
        return here.cycles() == 0 || next.cycles() == 0 ? cursor : next.from + next.cycles() / 2;
      },
      [this](std::uint64_t cycle, const QString& error) {
        if (!error.isEmpty()) return;
        viewport_.set_cursor(double(cycle));
        viewport_.reveal_cursor();
      });
}

}  // namespace warpsight::gui
