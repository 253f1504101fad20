#pragma once

#include <QWidget>
#include <functional>
#include <map>
#include <memory>

#include "gui/model/contents.h"
#include "logformat/tables.h"

namespace warpsight::gui {

class Table;
struct Cell;

/// A line's counts, with its part of whatever lines are ranked by.
struct RankedLine : log::LineRow {
  double weight = 0;
};

/// One source file or PTX module with figures beside its lines, and a bar chart of the whole file down its edge.
class Listing : public QWidget {
 public:
  struct Content {
    std::shared_ptr<const Contents> contents;
    std::string file;
    std::shared_ptr<const QStringList> text;  ///< Null if the log lacks it; then only counted lines are listed.
    std::map<std::uint32_t, RankedLine> lines;
    double total = 0;  ///< Of the weights in all files; 0 if they are not to be shown as shares.
    bool by_state = false;
    QString measure;
    /// For a trace, whose lines are program counters: the listing that their `other_line` points into.
    std::shared_ptr<const QStringList> machine_code;
  };

  /// `figures` adds the columns for memory and divergence.
  Listing(const char* name, bool figures);

  const Content& content() const { return content_; }
  void set_content(Content content, const QString& notice);
  void reveal(std::uint32_t line);
  /// Tints the lines that came from this one.
  void mark_origin(const std::string& file, std::uint32_t line);

  std::function<void(std::uint32_t line)> on_chosen;

 private:
  class Chart;

  std::uint32_t line_of(std::size_t row) const;
  const RankedLine* find(std::size_t row) const;
  Cell cell(std::size_t row, int column) const;
  Cell weight_cell(const RankedLine& line) const;
  void resizeEvent(QResizeEvent*) override;
  void choose_columns();

  Content content_;
  std::vector<std::pair<std::uint32_t, QString>> opcodes_;  ///< The rows, when there is no text.
  double heaviest_ = 0;
  bool figures_;
  Table* table_;
  QWidget* chart_;
};

}  // namespace warpsight::gui
