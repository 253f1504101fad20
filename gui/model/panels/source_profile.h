#pragma once

#include <QStringList>
#include <map>
#include <memory>

#include "logformat/tables.h"

namespace warpsight::gui {

/// The counts of one line of source or PTX.
struct RankedLine : log::LineRow {
  double weight = 0;  ///< Its value of the metric or formula that lines are ranked by.
};

/// The lines of each file, by its path.
using SourceTexts = std::map<std::string, std::shared_ptr<const QStringList>>;

/// What each line counted in a range of cycles, and which lines the Source panel should show.
struct SourceProfile {
  std::vector<RankedLine> source, ptx;
  double total = 0;  ///< Of the source lines' weights. It is 0 if those cannot be added up, as ratios cannot.
  std::string file;  ///< With `line`, the source line to show.
  std::uint32_t line = 0;
  std::string ptx_file;  ///< With `ptx_line`, the heaviest of the PTX lines that were made from it.
  std::uint32_t ptx_line = 0;
  bool ptx_is_of_source = true;  ///< If not, the source line launched it.
  SourceTexts texts;
  bool by_highest = false;  ///< A source line weighs as much as its heaviest line of PTX, not as all of them together.
  QString kernel;  ///< If the lines were chosen as those of the costliest kernel: its name, and its share of the time.
};

/// Ranks lines by the formula `measure`, and returns `profile` filled in. It should arrive with the file and line that
/// the user chose, if any, and with the texts that were read before, which are then not read again.
SourceProfile read_source_profile(log::Reader& reader, log::Range range, const std::string& measure,
                                  SourceProfile profile);

}  // namespace warpsight::gui
