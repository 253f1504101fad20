#pragma once

#include "gui/figure/chart_runs.h"
#include "gui/figure/figure.h"

namespace warpsight::gui {

/// The logs of one figure, or of several. A few stay open. Any more are opened again for each use, so that memory does
/// not follow a sweep's points.
class FigureLogs {
 public:
  /// For a log that is open already: HDF5 allows a live one only one reader.
  void lend(const std::string& path, log::Reader& reader) { kept_[path] = borrowed(reader); }

  /// `paths` must outlive what this returns.
  OpenLog opener(const std::vector<std::string>& paths);
  /// See gui::choose_runs.
  Recipe choose_runs(const Recipe& recipe);
  RunSummaries& summaries() { return summaries_; }

 private:
  std::shared_ptr<log::Reader> open(const std::string& path, const std::vector<std::string>& beside);

  std::map<std::string, std::shared_ptr<log::Reader>> kept_;
  RunSummaries summaries_;
};

/// Reads all that the recipe shows. Throws InputError.
Figure read_figure(const Recipe& recipe, FigureFormat format, FigureLogs& logs);

}  // namespace warpsight::gui
