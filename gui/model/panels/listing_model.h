#pragma once

#include "gui/model/contents.h"
#include "gui/model/panels/source_profile.h"
#include "gui/model/table_model.h"

namespace warpsight::gui {

/// One source file or PTX module, with figures beside each line.
class ListingModel final : public TableModel {
 public:
  enum { LineColumn, WeightColumn, CodeColumn, SectorsColumn, HitsColumn, ConflictsColumn, LanesColumn };

  struct Content {
    std::shared_ptr<const Contents> contents;
    std::string file;
    std::shared_ptr<const QStringList> text;  ///< Null if the log lacks it; then only lines with counts are listed.
    std::map<std::uint32_t, RankedLine> lines;
    double total = 0;  ///< Of the weights in all files. If it is 0, weights are shown as numbers and not as shares.
    bool by_state = false;  ///< The weights are warps' time, and each bar is divided by what the warps waited for.
    QString measure;        ///< The title of the weights.
    /// A trace's lines are instructions' addresses. This is the text that their `other_line` points into.
    std::shared_ptr<const QStringList> machine_code;
  };

  /// `figures` adds the columns for memory and divergence.
  explicit ListingModel(bool figures);

  const Content& content() const { return content_; }
  void set_content(Content content);
  double heaviest() const { return heaviest_; }
  bool has_figures() const { return figures_; }
  /// Whether any line has a figure in this column, which is one of the last four.
  bool has_figures_in(int column) const;

  std::uint32_t line_of(std::size_t row) const;
  std::size_t row_of_line(std::uint32_t line) const;
  /// Null if the row's line counted nothing.
  const RankedLine* find(std::size_t row) const;
  /// The checks' reports on each line that has any.
  const std::map<std::uint32_t, QString>& reports() const { return reports_; }
  Cell cell(std::size_t row, int column) const override;

 private:
  std::size_t size() const override { return content_.text ? std::size_t(content_.text->size()) : opcodes_.size(); }
  void list_opcodes();
  Cell weight_cell(const RankedLine& line) const;

  Content content_;
  std::vector<std::pair<std::uint32_t, QString>> opcodes_;  ///< When there is no text, each row's line and opcodes.
  std::map<std::uint32_t, QString> reports_;
  double heaviest_ = 0;
  bool figures_;
};

}  // namespace warpsight::gui
