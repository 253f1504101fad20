#pragma once

#include <QObject>
#include <QPointer>
#include <QTimer>

#include "gui/model/document.h"
#include "gui/model/recipe.h"
#include "gui/model/viewport.h"

namespace warpsight::log {
struct Finding;
}

namespace warpsight::gui {

/// All the state behind one log's views. They talk to this and never to each other.
class Model : public QObject {
  Q_OBJECT

 public:
  Model(Worker& worker, const QString& path);

  Document& document() { return document_; }
  Viewport& viewport() { return viewport_; }
  /// Only once the document has opened.
  const Contents& contents() const { return *document_.contents(); }

  const std::vector<TrackSpec>& tracks() const { return tracks_; }
  void set_tracks(std::vector<TrackSpec> tracks);
  /// Reveals the track, after adding it unless one like it is there.
  void add_track(const TrackSpec& spec);
  void replace_track(std::size_t index, const TrackSpec& spec);
  void remove_track(std::size_t index);
  void move_track(std::size_t from, std::size_t to);
  /// Puts these under the kernels, in place of those that answered the previous click.
  void show_transient(std::vector<TrackSpec> tracks);

  const std::vector<NamedFormula>& formulas() const { return formulas_; }
  void set_formulas(std::vector<NamedFormula> formulas);

  Arrangement arrangement() const;
  void arrange(const Arrangement& arrangement);

  /// The open log that this one is compared with, or null.
  Model* baseline() const { return baseline_; }
  void set_baseline(Model* baseline);

  /// Zooms to `range` once a live log has got that far.
  void show_when_reached(log::Range range);
  /// Shows a line in the source view, and when it was active in the timeline.
  void go_to_line(const std::string& file, std::uint32_t line);
  void show_finding(const log::Finding& finding);

  /// Asks for a figure of these tracks, or of the chart, over what is in view.
  void want_figure(std::vector<TrackSpec> tracks, std::optional<ChartSpec> chart = {});

  bool playing() const { return replay_.isActive(); }
  void set_playing(bool playing);
  /// At 1, the cursor crosses the view in 20 seconds.
  void set_speed(double speed) { speed_ = speed; }
  /// Moves the cursor into the next or the previous sample.
  void step(bool forwards);

 Q_SIGNALS:
  void opened();
  void tracks_changed();
  void track_wanted(std::size_t index);
  void formulas_changed();
  void baseline_changed();
  void baseline_grew();
  void line_wanted(const std::string& file, std::uint32_t line);
  void figure_wanted(const Recipe& recipe);
  /// To simulate the selection again, in detail.
  void detail_wanted();
  void playing_changed();

 private:
  void take_contents();
  void advance();

  Document document_;
  Viewport viewport_;
  bool open_ = false;
  std::vector<TrackSpec> tracks_;
  std::vector<NamedFormula> formulas_;
  QPointer<Model> baseline_;
  std::optional<log::Range> awaited_;
  QTimer replay_;
  double speed_ = 1;
  double replay_cycle_ = 0;  ///< The cursor, with the fraction that slow replay needs.
  Request stepping_{Worker::Priority::Track};
};

}  // namespace warpsight::gui
