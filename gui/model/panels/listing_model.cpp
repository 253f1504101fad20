#include "gui/model/panels/listing_model.h"

#include "gui/model/format.h"
#include "gui/model/reports.h"
#include "gui/model/warp_states.h"
#include "logformat/analysis/wasteful.h"

namespace warpsight::gui {
namespace {

std::vector<Column> listing_columns(bool wide) {
  return {{"line", 48},
          {"", wide ? 124 : 84, false},
          {"", 0, false},
          {"sect/req", 60, true, "Sectors for each global load or store. A warp's 32 adjacent floats take 4."},
          {"L1 hit", 54, true, "Share of loaded sectors that L1 had"},
          {"conflicts", 62, true, "Extra passes through the shared-memory banks, for each access"},
          {"lanes", 46, true, "Mean active lanes, of 32"}};
}

/// The figure in one of the last four columns. Its tone is a warning when the line is wasteful. It is
/// empty if the line did nothing of that kind, or if the log lacks a counter that the figure needs.
Cell figure_cell(const log::Layout& layout, const log::Counts& counts, int column) {
  const auto sum = [&](CounterName counter) { return line_count(layout, counts, counter); };
  const double sectors = sum("l1.load_sectors") + sum("l1.store_sectors");
  double value = log::quotient(sum("sm.thread_instructions"), sum("sm.warp_instructions"));
  bool wasteful = value < log::wasteful_lane_share * 32;
  if (column == ListingModel::SectorsColumn) {
    value = log::quotient(sectors, sum("l1.load_requests") + sum("l1.store_requests"));
    wasteful = log::quotient(sectors, sum("l1.ideal_sectors")) >= log::wasteful_sectors;
  } else if (column == ListingModel::HitsColumn) {
    value = log::quotient(sum("l1.load_hits"), sum("l1.load_sectors"));
    wasteful = false;
  } else if (column == ListingModel::ConflictsColumn) {
    value = log::quotient(sum("shared.bank_conflicts"), sum("shared.accesses"));
    wasteful = 1 + value >= log::wasteful_passes;
  }
  if (std::isnan(value)) return {};
  const Cell::Tone usual = column == ListingModel::LanesColumn && value > 31.5 ? Cell::Tone::Faint : Cell::Tone::Plain;
  return {column == ListingModel::HitsColumn ? format_share(value) : format_number(value), value,
          wasteful ? Cell::Tone::Warning : usual};
}

}  // namespace

ListingModel::ListingModel(bool figures) : TableModel(listing_columns(figures)), figures_(figures) {}

void ListingModel::set_content(Content content) {
  replace([&] {
    content_ = std::move(content);
    heaviest_ = 0;
    for (const auto& entry : content_.lines) heaviest_ = std::max(heaviest_, entry.second.weight);
    list_opcodes();
    reports_.clear();
    if (content_.contents) reports_ = reports_by_line(content_.contents->catalog, content_.file);
  });
  set_column_title(WeightColumn, figures_ ? content_.measure : "");
  const QString name = text_of(content_.file).section('/', -1);
  set_column_title(LineColumn, content_.machine_code ? "PC" : "line");
  set_column_title(CodeColumn, content_.machine_code             ? name.section('.', 0, -2)
                               : content_.text || name.isEmpty() ? name
                                                                 : name + " (the log has no text for it)");
}

void ListingModel::list_opcodes() {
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
}

bool ListingModel::has_figures_in(int column) const {
  return figures_ && std::any_of(content_.lines.begin(), content_.lines.end(), [&](const auto& entry) {
           return !figure_cell(content_.contents->layout, entry.second.counts, column).text.isEmpty();
         });
}

std::size_t ListingModel::row_of_line(std::uint32_t line) const {
  const auto row = std::find_if(opcodes_.begin(), opcodes_.end(), [line](auto& entry) { return entry.first == line; });
  return content_.text ? line - 1 : std::size_t(row - opcodes_.begin());
}

std::uint32_t ListingModel::line_of(std::size_t row) const {
  return content_.text ? std::uint32_t(row + 1) : opcodes_[row].first;
}

const RankedLine* ListingModel::find(std::size_t row) const {
  const auto found = content_.lines.find(line_of(row));
  return found == content_.lines.end() ? nullptr : &found->second;
}

Cell ListingModel::weight_cell(const RankedLine& line) const {
  if (!(line.weight > 0)) return {};
  const double value = content_.total > 0 ? line.weight / content_.total : line.weight;
  Cell result{content_.total > 0 ? format_share(value) : format_number(value), value,
              line.weight > heaviest_ / 4 ? Cell::Tone::Plain : Cell::Tone::Faint};
  if (!content_.by_state) {
    result.bar = {{line.weight / heaviest_, {Hue::Kind::Accent}}};
    return result;
  }
  const log::Layout& layout = content_.contents->layout;
  const GroupTimes times = group_times(layout, line.counts);
  for (std::size_t group = 0; group < times.size(); ++group) {
    result.bar.push_back({times[group] / heaviest_, {Hue::Kind::State, group}});
  }
  for (const std::string& state : content_.contents->counter(warp_states_metric)->categories) {
    const double share = layout.sum(line.counts, warp_states_metric, state) / line.weight;
    if (share >= 0.005) result.tip += format_share(share) + "  " + state_in_words(state) + '\n';
  }
  result.tip.chop(1);
  return result;
}

Cell ListingModel::cell(std::size_t row, int column) const {
  const auto report = reports_.find(line_of(row));
  if (column == LineColumn && report != reports_.end()) {
    return {.text = "\u25b2" + QString::number(line_of(row)),
            .value = double(line_of(row)),
            .tone = Cell::Tone::Warning,
            .tip = report->second};
  }
  if (column == LineColumn) {
    const QString number =
        content_.machine_code ? QString{"%1"}.arg(line_of(row), 4, 16, QChar{'0'}) : QString::number(line_of(row));
    return {number, double(line_of(row)), Cell::Tone::Faint};
  }
  if (column == CodeColumn) {
    const QString& code = content_.text ? content_.text->at(qsizetype(row)) : opcodes_[row].second;
    return {.text = figures_ ? code : code.simplified(),
            .tone = Cell::Tone::Code,
            .tip = report != reports_.end() ? report->second : code.trimmed()};
  }
  const RankedLine* line = find(row);
  if (line == nullptr) return {};
  return column == WeightColumn ? weight_cell(*line) : figure_cell(content_.contents->layout, line->counts, column);
}

}  // namespace warpsight::gui
