#pragma once

#include <QWidget>
#include <map>

#include "gui/figure/figure_reader.h"
#include "gui/model/sweep.h"

class QLabel;
class QLineEdit;

namespace warpsight::gui {

class PlainTable;
struct Cell;
struct ChartRun;

/// The runs of a sweep, by benchmark, with one metric of each against its baseline's.
class SweepPage : public QWidget {
 public:
  /// `open` gets runs to show together, the baseline first.
  SweepPage(Worker& worker, QString folder, std::function<void(const std::vector<SweepRun>&)> open);
  ~SweepPage() override;

  const QString& folder() const { return folder_; }
  /// Why the page shows no figures; empty if it shows some.
  QString problem() const;
  void export_figure();

 private:
  class Chart;

  void take_runs(Worker& worker, std::vector<SweepRun> runs);
  Recipe recipe_of(const std::string& formula) const;
  void read_figure();
  void present();
  Cell cell(std::size_t row, int column) const;
  /// The runs of one benchmark, as indices, the baseline first.
  const std::vector<std::size_t>& family_of(std::size_t run) const { return families_.at(runs_[run].benchmark); }
  std::size_t baseline_of(std::size_t run) const;
  void open_runs(const std::vector<std::size_t>& runs) const;

  QString folder_;
  std::function<void(const std::vector<SweepRun>&)> open_;
  std::vector<SweepRun> runs_;
  std::vector<std::size_t> rows_;  ///< The run in each row of the table.
  std::map<QString, std::vector<std::size_t>> families_;
  std::optional<Document> first_;  ///< The only log that stays open.
  std::optional<FigureReader> reader_;
  std::optional<Figure> figure_;
  std::vector<const ChartRun*> read_runs_;  ///< By run, like `values_`.
  std::vector<double> values_;
  std::string unit_;
  QLineEdit* metric_;
  QLabel* problem_;
  PlainTable* table_;
  QWidget* chart_;
};

}  // namespace warpsight::gui
