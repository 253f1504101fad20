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

class Proofs;

/// One of the logs that a timeline shows, as it is at this moment.
struct ShownLog {
  QString label;
  std::shared_ptr<const Contents> contents;
  std::shared_ptr<const Folds> folds;
  Document::Access access;
};

/// All the state behind one log's views. They talk to this and never to each other.
class Model : public QObject {
  Q_OBJECT

 public:
  /// `label` tells the log from others in a comparison.
  Model(Worker& worker, const QString& path, QString label, Document::Access beside = {});

  const QString& label() const { return label_; }

  Document& document() { return document_; }
  Viewport& viewport() { return viewport_; }
  Proofs& proofs() { return *proofs_; }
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
  /// Adds its formulas. Its tracks, if it has any, replace these.
  void arrange(const Arrangement& arrangement);

  bool folding() const { return folding_; }
  void set_folding(bool folding);

  /// The open logs that this one is compared with. The first is the baseline.
  std::vector<Model*> compared() const;
  void compare_with(const std::vector<Model*>& others);
  /// Null if there is none.
  Model* baseline() const { return compared().empty() ? nullptr : compared()[0]; }
  const Comparing& comparing() const { return comparing_; }
  void set_comparing(Comparing comparing);

  /// Those that it is compared with, and last this one.
  const std::vector<ShownLog>& shown_logs() const { return shown_; }
  /// What one of those has in view.
  TimeAxis axis_of(std::size_t shown) const;
  /// Its cycles that lie beside the selection, or all if there is none.
  log::Range range_of(std::size_t shown) const;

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
  void compared_changed();
  /// For any change to `shown_logs` or `comparing`, a log's growth included.
  void logs_changed();
  void line_wanted(const std::string& file, std::uint32_t line);
  void figure_wanted(const Recipe& recipe);
  /// To simulate the selection again, in detail.
  void detail_wanted();
  /// To make this log the baseline of its baseline.
  void swap_wanted();
  void notice_wanted(const QString& text);
  void playing_changed();

 private:
  void take_contents();
  void lay_out_logs();
  void advance();
  void add_busiest_maps();

  Document document_;
  QString label_;
  Viewport viewport_;
  Proofs* proofs_;
  bool open_ = false, has_ranges_ = false;
  bool folding_ = true;
  std::vector<TrackSpec> tracks_;
  std::vector<NamedFormula> formulas_;
  std::vector<QPointer<Model>> compared_;
  std::vector<QMetaObject::Connection> watches_;
  Comparing comparing_;
  std::vector<ShownLog> shown_;
  std::optional<log::Range> awaited_;
  QTimer replay_;
  double speed_ = 1;
  double replay_cycle_ = 0;  ///< The cursor, with the fraction that slow replay needs.
  Request stepping_{Worker::Priority::Track};
  Request choosing_buffers_;
};

}  // namespace warpsight::gui
