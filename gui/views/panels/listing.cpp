#include "gui/views/panels/listing.h"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>

#include "gui/model/warp_states.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/analysis/wasteful.h"

namespace warpsight::gui {
namespace {

enum ListingColumn { LineColumn, WeightColumn, CodeColumn, SectorsColumn, HitsColumn, ConflictsColumn, LanesColumn };

std::vector<Column> listing_columns(bool wide) {
  return {{"line", 48},
          {"", wide ? 124 : 84, false},
          {"", 0, false},
          {"sect/req", 60, true, "Sectors for each global load or store. A warp's 32 adjacent floats take 4."},
          {"L1 hit", 54, true, "Share of loaded sectors that L1 had"},
          {"conflicts", 62, true, "Extra passes through the shared-memory banks, for each access"},
          {"lanes", 46, true, "Mean active lanes, of 32"}};
}

/// The figure in one of the last four columns. Its tone is a warning when the line is wasteful.
Cell figure_cell(const log::Layout& layout, const log::Counts& counts, int column) {
  const auto sum = [&](const char* metric) { return layout.sum(counts, metric); };
  const double sectors = sum("l1.load_sectors") + sum("l1.store_sectors");
  double value = log::quotient(sum("sm.thread_instructions"), sum("sm.warp_instructions"));
  bool wasteful = value <= 16;
  if (column == SectorsColumn) {
    value = log::quotient(sectors, sum("l1.load_requests") + sum("l1.store_requests"));
    wasteful = log::quotient(sectors, sum("l1.ideal_sectors")) >= log::wasteful_sectors;
  } else if (column == HitsColumn) {
    value = log::quotient(sum("l1.load_hits"), sum("l1.load_sectors"));
    wasteful = false;
  } else if (column == ConflictsColumn) {
    value = log::quotient(sum("shared.bank_conflicts"), sum("shared.accesses"));
    wasteful = 1 + value >= log::wasteful_passes;
  }
  if (std::isnan(value)) return {};
  const Cell::Tone usual = column == LanesColumn && value > 31.5 ? Cell::Tone::Faint : Cell::Tone::Plain;
  return {column == HitsColumn ? format_share(value) : format_number(value), value,
          wasteful ? Cell::Tone::Warning : usual};
}

}  // namespace

class Listing::Chart : public QWidget {
 public:
  explicit Chart(Listing& listing) : listing_(listing) {
    setFixedWidth(16);
    setToolTip("Every line of the file: click to go there");
  }

 private:
  double y_of(std::uint32_t line) const {
    const Content& content = listing_.content_;
    const double lines =
        std::max<double>(content.text ? double(content.text->size()) : 1, content.lines.rbegin()->first);
    return 2 + (height() - 6) * line / lines;
  }

  void paintEvent(QPaintEvent*) override {
    QPainter painter{this};
    painter.fillRect(rect(), current_theme().base);
    for (const auto& [number, line] : listing_.content_.lines) {
      if (!(line.weight > 0)) continue;
      painter.fillRect(QRectF{1, y_of(number), 1 + (width() - 3) * line.weight / listing_.heaviest_, 2},
                       current_theme().warning);
    }
  }

  /// Goes to the heaviest line near the pointer.
  void mousePressEvent(QMouseEvent* event) override {
    std::pair<double, std::uint32_t> best{0, 0};
    for (const auto& [number, line] : listing_.content_.lines) {
      best = std::max(best, {line.weight / std::pow(3 + std::abs(y_of(number) - event->position().y()), 4), number});
    }
    if (best.first == 0) return;
    listing_.reveal(best.second);
    listing_.on_chosen(best.second);
  }

  Listing& listing_;
};

Listing::Listing(const char* name, bool figures)
    : figures_(figures), table_(new Table{listing_columns(figures), false}), chart_(new Chart{*this}) {
  table_->setObjectName(name);
  table_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  table_->on_chosen = [this](std::size_t row) { on_chosen(line_of(row)); };
  QBoxLayout* row = row_in(column_in(this), 0);
  row->addWidget(table_);
  row->addWidget(chart_);
}

void Listing::set_content(Content content, const QString& notice) {
  content_ = std::move(content);
  heaviest_ = 0;
  for (const auto& entry : content_.lines) heaviest_ = std::max(heaviest_, entry.second.weight);
  opcodes_.clear();
  if (content_.machine_code) {
    for (const auto& [address, line] : content_.lines) {
      opcodes_.emplace_back(address, content_.machine_code->value(line.other_line - 1).section(' ', 1));
    }
  } else if (!content_.text && !content_.lines.empty()) {
    std::map<std::uint32_t, QString> opcodes;
    for (const log::ProgramInfo& program : content_.contents->catalog.programs) {
      const auto file = std::find(program.files.begin(), program.files.end(), content_.file) - program.files.begin();
      for (const log::InstructionInfo& instruction : program.instructions) {
        if (instruction.shown.file == file) opcodes[instruction.shown.line] += text_of(instruction.opcode) + ' ';
      }
    }
    for (const auto& entry : content_.lines) opcodes_.emplace_back(entry.first, opcodes[entry.first]);
  }
  table_->set_column_title(WeightColumn, figures_ ? content_.measure : "");
  const QString name = text_of(content_.file).section('/', -1);
  table_->set_column_title(LineColumn, content_.machine_code ? "PC" : "line");
  table_->set_column_title(CodeColumn, content_.machine_code             ? name.section('.', 0, -2)
                                       : content_.text || name.isEmpty() ? name
                                                                         : name + " (the log has no text for it)");
  table_->set_notice(notice);
  choose_columns();
  table_->set_rows(content_.text ? content_.text->size() : opcodes_.size(),
                   [this](std::size_t row, int column) { return cell(row, column); });
  chart_->update();
}

void Listing::choose_columns() {
  // Figures give way, last first, before the code gets too narrow to read.
  int spare = width() - 430;
  for (int column = SectorsColumn; column <= LanesColumn; ++column) {
    const bool used = figures_ && std::any_of(content_.lines.begin(), content_.lines.end(), [&](const auto& entry) {
                        return !figure_cell(content_.contents->layout, entry.second.counts, column).text.isEmpty();
                      });
    if (used) spare -= 55;
    table_->setColumnHidden(column, !used || spare < -55);
  }
}

void Listing::resizeEvent(QResizeEvent*) { choose_columns(); }

std::uint32_t Listing::line_of(std::size_t row) const {
  return content_.text ? std::uint32_t(row + 1) : opcodes_[row].first;
}

const RankedLine* Listing::find(std::size_t row) const {
  const auto found = content_.lines.find(line_of(row));
  return found == content_.lines.end() ? nullptr : &found->second;
}

void Listing::reveal(std::uint32_t line) {
  const auto row = std::find_if(opcodes_.begin(), opcodes_.end(), [line](auto& entry) { return entry.first == line; });
  table_->reveal(content_.text ? line - 1 : std::size_t(row - opcodes_.begin()));
}

void Listing::mark_origin(const std::string& file, std::uint32_t line) {
  table_->is_marked = [this, file, line](std::size_t row) {
    const RankedLine* found = find(row);
    return found != nullptr && found->other_line == line && found->other_file == file;
  };
  table_->viewport()->update();
}

Cell Listing::weight_cell(const RankedLine& line) const {
  if (!(line.weight > 0)) return {};
  const double value = content_.total > 0 ? line.weight / content_.total : line.weight;
  Cell result{content_.total > 0 ? format_share(value) : format_number(value), value,
              line.weight > heaviest_ / 4 ? Cell::Tone::Plain : Cell::Tone::Faint};
  if (!content_.by_state) {
    result.bar = {{line.weight / heaviest_, current_theme().accent}};
    return result;
  }
  const log::Layout& layout = content_.contents->layout;
  const GroupTimes times = group_times(layout, line.counts);
  for (std::size_t group = 0; group < times.size(); ++group) {
    result.bar.push_back({times[group] / heaviest_, state_colour(group)});
  }
  for (const std::string& state : content_.contents->counter(warp_states_metric)->categories) {
    const double share = layout.sum(line.counts, warp_states_metric, state) / line.weight;
    if (share >= 0.005) result.tip += format_share(share) + "  " + state_in_words(state) + '\n';
  }
  result.tip.chop(1);
  return result;
}

Cell Listing::cell(std::size_t row, int column) const {
  if (column == LineColumn) {
    const QString number =
        content_.machine_code ? QString{"%1"}.arg(line_of(row), 4, 16, QChar{'0'}) : QString::number(line_of(row));
    return {number, double(line_of(row)), Cell::Tone::Faint};
  }
  if (column == CodeColumn) {
    const QString& code = content_.text ? content_.text->at(qsizetype(row)) : opcodes_[row].second;
    return {.text = figures_ ? code : code.simplified(), .tone = Cell::Tone::Code, .tip = code.trimmed()};
  }
  const RankedLine* line = find(row);
  if (line == nullptr) return {};
  return column == WeightColumn ? weight_cell(*line) : figure_cell(content_.contents->layout, line->counts, column);
}

}  // namespace warpsight::gui
