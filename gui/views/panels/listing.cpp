#include "gui/views/panels/listing.h"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>

#include "gui/views/style.h"
#include "gui/views/table.h"

namespace warpsight::gui {

class Listing::Chart : public QWidget {
 public:
  explicit Chart(Listing& listing) : listing_(listing) {
    setFixedWidth(16);
    setToolTip("Every line of the file: click to go there");
  }

 private:
  double y_of(std::uint32_t line) const {
    const ListingModel::Content& content = listing_.content();
    const double lines =
        std::max<double>(content.text ? double(content.text->size()) : 1, content.lines.rbegin()->first);
    return 2 + (height() - 6) * line / lines;
  }

  void paintEvent(QPaintEvent*) override {
    QPainter painter{this};
    painter.fillRect(rect(), current_theme().base);
    for (const auto& [number, line] : listing_.content().lines) {
      if (!(line.weight > 0)) continue;
      painter.fillRect(QRectF{1, y_of(number), 1 + (width() - 3) * line.weight / listing_.lines_->heaviest(), 2},
                       current_theme().warning);
    }
  }

  /// Goes to the heaviest line near the pointer.
  void mousePressEvent(QMouseEvent* event) override {
    std::pair<double, std::uint32_t> best{0, 0};
    for (const auto& [number, line] : listing_.content().lines) {
      best = std::max(best, {line.weight / std::pow(3 + std::abs(y_of(number) - event->position().y()), 4), number});
    }
    if (best.first == 0) return;
    listing_.reveal(best.second);
    listing_.on_chosen(best.second);
  }

  Listing& listing_;
};

Listing::Listing(const char* name, bool figures)
    : lines_(new ListingModel{figures}), table_(new Table{lines_, false}), chart_(new Chart{*this}) {
  table_->setObjectName(name);
  table_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  table_->on_chosen = [this](std::size_t row) { on_chosen(lines_->line_of(row)); };
  QBoxLayout* row = row_in(column_in(this), 0);
  row->addWidget(table_);
  row->addWidget(chart_);
}

void Listing::set_content(ListingModel::Content content, const QString& notice) {
  lines_->set_content(std::move(content));
  table_->set_notice(notice);
  choose_columns();
  table_->fit_columns();
  chart_->update();
}

void Listing::choose_columns() {
  // In a narrow window, hide columns of figures from the right, so that the code stays wide enough to read.
  int spare = width() - 430;
  for (int column = ListingModel::SectorsColumn; column <= ListingModel::LanesColumn; ++column) {
    const bool used = lines_->has_figures_in(column);
    if (used) spare -= 55;
    table_->setColumnHidden(column, !used || spare < -55);
  }
}

void Listing::resizeEvent(QResizeEvent*) { choose_columns(); }

void Listing::reveal(std::uint32_t line) { table_->reveal(lines_->row_of_line(line)); }

void Listing::mark_origin(const std::string& file, std::uint32_t line) {
  table_->is_marked = [this, file, line](std::size_t row) {
    const RankedLine* found = lines_->find(row);
    return found != nullptr && found->other_line == line && found->other_file == file;
  };
  table_->viewport()->update();
}

}  // namespace warpsight::gui
