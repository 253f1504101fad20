#pragma once

#include <QWidget>
#include <functional>

#include "gui/model/panels/listing_model.h"

namespace warpsight::gui {

class Table;

/// One source file or PTX module with figures beside its lines, and a bar chart of the whole file down its edge.
class Listing : public QWidget {
 public:
  /// `figures` adds the columns for memory and divergence.
  Listing(const char* name, bool figures);

  const ListingModel::Content& content() const { return lines_->content(); }
  void set_content(ListingModel::Content content, const QString& notice);
  void reveal(std::uint32_t line);
  /// The width at which nearly all lines with counts would fit beside their figures.
  int wanted_width() const;
  /// Tints the lines of PTX that were made from this source line.
  void mark_origin(const std::string& file, std::uint32_t line);

  std::function<void(std::uint32_t line)> on_chosen;

 private:
  class Chart;

  void resizeEvent(QResizeEvent*) override;
  void choose_columns();
  void wrap_lines();

  ListingModel* lines_;
  Table* table_;
  QWidget* chart_;
};

}  // namespace warpsight::gui
