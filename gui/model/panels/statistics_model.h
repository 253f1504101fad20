#pragma once

#include <optional>

#include "gui/model/format.h"
#include "gui/model/table_model.h"
#include "gui/model/track_spec.h"
#include "logformat/reader.h"

namespace warpsight::gui {

struct Statistic {
  QString title, description;
  std::string formula, unit;       ///< The formula is empty for the rows about time, which no metric holds.
  double here = NAN, whole = NAN;  ///< In the range that was asked for, and in the whole run.
  double baseline = NAN;
};

/// The kernel time, the user's `own` formulas, the most telling ratios, and then every other metric of the log.
std::vector<Statistic> read_statistics(log::Reader& reader, log::Range range, const std::vector<NamedFormula>& own);

/// Fills in each row's `baseline` from the rows of another log.
void add_baseline(std::vector<Statistic>& rows, const std::vector<Statistic>& baseline);

/// Each statistic in the selection, beside its value for the whole run or for a baseline.
class StatisticsModel final : public TableModel {
 public:
  StatisticsModel();

  /// `logs` are the labels of the baseline and of this log, or empty if there is no baseline.
  void set_rows(std::vector<Statistic> rows, std::optional<log::Range> selection, Clock clock,
                const QStringList& logs = {});
  const std::string& formula_of(std::size_t row) const { return rows_[row].formula; }
  Cell cell(std::size_t row, int column) const override;

 private:
  std::size_t size() const override { return rows_.size(); }

  std::vector<Statistic> rows_;
  bool selected_ = false, compared_ = false;
};

}  // namespace warpsight::gui
