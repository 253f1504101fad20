#include "gui/views/panels/listing.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QMouseEvent>
#include <QPainter>

#include "gui/render/code.h"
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
  table_->verticalHeader()->setDefaultSectionSize(code_line_height);
  if (figures) {
    connect(table_->horizontalHeader(), &QHeaderView::sectionResized, this, [this](int column) {
      if (column == ListingModel::CodeColumn) wrap_lines();
    });
  }
  table_->is_marked = [this](std::size_t row) { return lines_->reports().contains(lines_->line_of(row)); };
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
  if (lines_->has_figures()) wrap_lines();
  chart_->update();
}

void Listing::wrap_lines() {
  constexpr std::size_t most_rows = 4;
  constexpr qsizetype longest_wrapped_file = 5000;
  const std::shared_ptr<const QStringList>& text = content().text;
  if (!text) return;
  const double room = table_->columnWidth(ListingModel::CodeColumn) - 12;
  const auto fitting = qsizetype(std::max(room / QFontMetricsF{code_font()}.horizontalAdvance('m'), 8.0));
  const auto wrap = [&](qsizetype row) {
    if (row < 0 || row >= text->size()) return;
    const int height = code_line_height * int(1 + code_breaks(text->at(row), fitting, most_rows).size());
    if (table_->rowHeight(int(row)) != height) table_->setRowHeight(int(row), height);
  };
  for (qsizetype row = 0; row < text->size() && text->size() <= longest_wrapped_file; ++row) wrap(row);
  for (const auto& entry : content().lines) wrap(qsizetype{entry.first} - 1);
}

int Listing::wanted_width() const {
  std::vector<qsizetype> lengths{0};
  for (const auto& entry : content().lines) {
    if (content().text) lengths.push_back(content().text->value(qsizetype{entry.first} - 1).size());
  }
  std::ranges::sort(lengths);
  int width = 40 + int(double(lengths[lengths.size() * 3 / 4]) * QFontMetricsF{code_font()}.horizontalAdvance('m'));
  for (int column = 0; column < lines_->columnCount(); ++column) {
    if (column < ListingModel::SectorsColumn || lines_->has_figures_in(column))
      width += lines_->columns()[column].width;
  }
  return width;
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
