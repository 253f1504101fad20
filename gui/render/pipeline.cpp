#include "gui/render/pipeline.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "gui/model/warp_states.h"
#include "gui/render/lanes.h"

namespace warpsight::gui {
namespace {

constexpr int warp_lanes = 32;
constexpr std::uint64_t bytes_in_sector = 32, bytes_in_line = 128, bytes_in_bank = 4, bank_count = 32;
constexpr std::array stage_names{"in L1", "to L2", "in L2", "in DRAM", "back"};

QColor stage_colour(std::size_t stage) {
  constexpr std::array<QRgb, stage_names.size()> colours{0x56b4e9, 0x868c98, 0xa98be8, 0xe8506e, 0x5f6573};
  return colours[stage];
}

void paint_request(QPainter& painter, const QRectF& bar, const log::RequestRecord& request, const TimeAxis& axis) {
  const bool left_l1 = request.l2_cycle != 0;
  const std::array<std::uint64_t, stage_names.size()> starts{request.issue_cycle, left_l1 ? request.l1_cycle : 0,
                                                             request.l2_cycle, request.dram_cycle, request.reply_cycle};
  double right = x_of(axis, bar, double(request.done_cycle));
  for (std::size_t stage = starts.size(); stage-- > 0;) {
    if (stage > 0 && starts[stage] == 0) continue;
    const double left = std::min(x_of(axis, bar, double(starts[stage])), right);
    painter.fillRect(QRectF{left, bar.top(), right - left, bar.height()}, stage_colour(stage));
    right = left;
  }
}

struct LaneAccess {
  int lane;
  std::uint64_t address;
};

std::vector<LaneAccess> accesses_of(const log::Detail& detail, const log::IssueRecord& issue) {
  std::vector<LaneAccess> accesses;
  std::size_t next = issue.first_address;
  for (int lane = 0; lane < warp_lanes && next < detail.addresses.size(); ++lane) {
    if ((issue.address_lanes >> lane & 1) != 0) accesses.push_back({lane, detail.addresses[next++]});
  }
  return accesses;
}

/// The numbers of the pieces of `size` bytes that the lanes touch.
std::set<std::uint64_t> pieces_touched(const std::vector<LaneAccess>& accesses, std::uint32_t lane_bytes,
                                       std::uint64_t size) {
  std::set<std::uint64_t> pieces;
  for (const LaneAccess& access : accesses) {
    for (std::uint64_t byte = 0; byte < std::clamp(lane_bytes, 1U, 64U); ++byte) {
      pieces.insert((access.address + byte) / size);
    }
  }
  return pieces;
}

std::array<int, bank_count> words_by_bank(const std::vector<LaneAccess>& accesses, std::uint32_t lane_bytes) {
  std::array<int, bank_count> words{};
  for (const std::uint64_t word : pieces_touched(accesses, lane_bytes, bytes_in_bank)) ++words[word % bank_count];
  return words;
}

QRectF nth_box(const QRectF& row, double index, double count) {
  const double width = row.width() / count;
  return {row.left() + index * width, row.top(), std::max(width - 1, width * 0.7), row.height()};
}

/// These return the place of each access along the top of `row`.
std::vector<double> paint_banks(QPainter& painter, const QRectF& row, const std::vector<LaneAccess>& accesses,
                                std::uint32_t lane_bytes, const Theme& theme) {
  const auto words = words_by_bank(accesses, lane_bytes);
  const int fair = std::max(int(lane_bytes / bytes_in_bank), 1);
  for (std::size_t bank = 0; bank < bank_count; ++bank) {
    const QRectF box = nth_box(row, double(bank), bank_count);
    painter.fillRect(box, words[bank] == 0 ? theme.raised : words[bank] > fair ? theme.warning : theme.good);
  }
  std::vector<double> places;
  for (const LaneAccess& access : accesses) {
    const std::uint64_t bank = access.address / bytes_in_bank % bank_count;
    places.push_back(nth_box(row, double(bank), bank_count).center().x());
  }
  return places;
}

std::vector<double> paint_sectors(QPainter& painter, const QRectF& row, const std::vector<LaneAccess>& accesses,
                                  std::uint32_t lane_bytes, const Theme& theme) {
  std::map<std::uint64_t, int> used;
  for (const std::uint64_t byte : pieces_touched(accesses, lane_bytes, 1)) ++used[byte / bytes_in_sector];
  std::map<std::uint64_t, QRectF> boxes;
  for (const auto& [sector, bytes] : used) {
    QRectF box = nth_box(row, double(boxes.size()), double(std::max<std::size_t>(used.size(), 4)));
    boxes[sector] = box;
    painter.fillRect(box, theme.warning);
    box.setHeight(box.height() * bytes / bytes_in_sector);
    painter.fillRect(box, theme.good);
  }
  std::vector<double> places;
  for (const LaneAccess& access : accesses) {
    const QRectF& box = boxes[access.address / bytes_in_sector];
    places.push_back(box.left() + box.width() * (double(access.address % bytes_in_sector) + 2) / bytes_in_sector);
  }
  return places;
}

void paint_requests(QPainter& painter, const QRectF& area, std::span<const log::RequestRecord> requests,
                    const Theme& theme) {
  std::uint64_t last = 0;
  for (const log::RequestRecord& request : requests) last = std::max(last, request.done_cycle);
  const TimeAxis axis{nullptr, double(requests[0].issue_cycle), double(last)};
  paint_text(painter, {area.topLeft(), QSizeF{area.width(), 16}},
             QString{"%1 %2 %3"}
                 .arg(requests.size())
                 .arg(requests.size() == 1 ? "request, done after" : "requests, the last done after")
                 .arg(Clock{}.duration(axis.to() - axis.from())),
             theme.faint);
  const double tall = std::min((area.height() - 36) / double(requests.size()), 10.0);
  double y = area.top() + 18;
  for (const log::RequestRecord& request : requests) {
    paint_request(painter, {area.left(), y, area.width(), tall >= 3 ? tall - 1 : tall}, request, axis);
    y += tall;
  }
  std::vector<LegendEntry> legend;
  for (const char* name : stage_names) legend.push_back({name, stage_colour(legend.size())});
  paint_legend(painter, {area.left(), y + 2, area.width(), 16}, legend, {&theme});
}

}  // namespace

std::vector<WarpRow> warp_rows(const log::Detail& detail) {
  std::vector<WarpRow> rows;
  for (auto first = detail.issues.begin(); first != detail.issues.end();) {
    const auto last = std::find_if(first, detail.issues.end(), [&](auto& issue) { return issue.warp != first->warp; });
    rows.emplace_back(std::exchange(first, last), last);
  }
  return rows;
}

std::span<const log::RequestRecord> requests_of(const log::Detail& detail, const log::IssueRecord& issue) {
  const auto key = [](const log::RequestRecord& request) { return std::pair{request.warp, request.issue_cycle}; };
  const std::pair wanted{issue.warp, issue.cycle};
  const auto& all = detail.requests;
  const auto first = std::partition_point(all.begin(), all.end(), [&](auto& request) { return key(request) < wanted; });
  return {first, std::find_if(first, all.end(), [&](auto& request) { return key(request) != wanted; })};
}

QString opcode_of(const Contents& contents, const log::IssueRecord& issue) {
  const log::ProgramInfo* program = contents.catalog.program_of(issue.kernel);
  if (program == nullptr || issue.instruction >= program->instructions.size()) return "?";
  return text_of(program->instructions[issue.instruction].opcode);
}

void paint_warp(QPainter& painter, const QRectF& row, WarpRow warp, const log::Detail& detail, const TimeAxis& axis,
                const Contents& contents, const Theme& theme) {
  const QRectF bar = row.adjusted(0, 1, 0, -4);
  const auto x = [&](std::uint64_t cycle) { return x_of(axis, row, double(cycle)); };
  std::vector<QColor> colours;
  const log::MetricInfo* states = contents.counter(warp_states_metric);
  for (std::size_t state = 0; states != nullptr && state < states->categories.size(); ++state) {
    colours.push_back(mix(theme.base, state_colour(group_of_state(states->categories[state])), 0.6));
  }
  for (const log::IssueRecord& issue : warp) {
    const double left = x(issue.cycle - std::min<std::uint64_t>(issue.waited, issue.cycle));
    const QRectF wait{left, bar.top(), x(issue.cycle) - left, bar.height()};
    painter.fillRect(wait, issue.stall < colours.size() ? colours[issue.stall] : theme.raised);
    const auto requests = requests_of(detail, issue);
    const auto slowest = std::max_element(requests.begin(), requests.end(),
                                          [](auto& a, auto& b) { return a.done_cycle < b.done_cycle; });
    if (slowest != requests.end()) paint_request(painter, {row.left(), bar.bottom(), row.width(), 3}, *slowest, axis);
  }
  double free_from = row.left();
  for (const log::IssueRecord& issue : warp) {
    if (double(issue.cycle + 1) <= axis.from() || double(issue.cycle) >= axis.to()) continue;
    const QRectF mark{x(issue.cycle), bar.top(), std::max(x(issue.cycle + 1) - x(issue.cycle) - 1, 1.0), bar.height()};
    painter.fillRect(mark, state_colour(0).lighter(115));
    if (mark.right() - free_from > 22) {
      const QString opcode = opcode_of(contents, issue).section('.', 0, 0);
      const double width = text_width(painter, opcode) + 4;
      if (mark.width() > width) {
        paint_text(painter, mark, opcode, Qt::black, Qt::AlignHCenter);
      } else if (mark.left() - free_from > width) {
        paint_text(painter, {mark.left() - width, bar.top(), width, bar.height()}, opcode, theme.text);
      }
    }
    free_from = mark.right();
  }
}

void paint_lanes_by_time(QPainter& painter, const QRectF& plot, WarpRow warp, const TimeAxis& axis,
                         const Contents& contents, const Theme& theme) {
  const double tall = (plot.height() - 16) / warp_lanes;
  double labelled_to = plot.left();
  std::uint32_t labelled_line = 0;
  for (const log::IssueRecord& issue : warp) {
    const double left = x_of(axis, plot, double(issue.cycle) - issue.waited);
    const double width = x_of(axis, plot, double(issue.cycle + 1)) - left;
    const auto [file, line] = source_of(contents, issue.kernel, issue.instruction);
    for (int lane = 0; lane < warp_lanes && width > 0; ++lane) {
      if ((issue.lanes >> lane & 1) == 0) continue;
      painter.fillRect(QRectF{left, plot.top() + 16 + lane * tall, width, std::max(tall - 1, 1.0)},
                       series_colour(line));
    }
    if (width <= 0 || left < labelled_to || line == labelled_line) continue;
    const QString label = QString{"line %1"}.arg(line);
    paint_text(painter, {left, plot.top(), plot.right() - left, 16}, label, mix(series_colour(line), theme.text, 0.4));
    labelled_to = left + text_width(painter, label) + 8;
    labelled_line = line;
  }
}

std::size_t access_cost(const log::Detail& detail, const log::IssueRecord& issue) {
  const std::vector<LaneAccess> accesses = accesses_of(detail, issue);
  if (issue.space != log::IssueRecord::Space::Shared) return pieces_touched(accesses, 1, bytes_in_sector).size();
  const auto words = words_by_bank(accesses, 1);
  return std::size_t(*std::max_element(words.begin(), words.end()));
}

QString describe_access(const log::Detail& detail, const log::IssueRecord& issue) {
  const std::vector<LaneAccess> accesses = accesses_of(detail, issue);
  if (accesses.empty()) return QString{"%1 of 32 lanes are active."}.arg(std::popcount(issue.lanes));
  const auto count = [&](std::uint64_t size) { return pieces_touched(accesses, issue.lane_bytes, size).size(); };
  const auto plural = [](std::size_t number, const char* one, const char* many) {
    return QString::number(number) + ' ' + (number == 1 ? one : many);
  };
  const QString lanes = plural(accesses.size(), "lane touches ", "lanes touch ");
  if (issue.space == log::IssueRecord::Space::Shared) {
    const auto words = words_by_bank(accesses, issue.lane_bytes);
    const std::size_t most = *std::max_element(words.begin(), words.end());
    return lanes + plural(bank_count - std::count(words.begin(), words.end(), 0), "bank", "banks") + ", up to " +
           plural(most, "word", "words") + " in one. A bank gives one word in each pass.";
  }
  const std::size_t sectors = count(bytes_in_sector), fewest = (count(1) + bytes_in_sector - 1) / bytes_in_sector;
  return lanes + plural(sectors, "sector", "sectors") + " in " + plural(count(bytes_in_line), "line", "lines") +
         (sectors > fewest ? QString{", where %1 would do."}.arg(fewest) : ", which is the fewest possible.");
}

void paint_instruction(QPainter& painter, QRectF area, const log::Detail& detail, const log::IssueRecord& issue,
                       const Theme& theme) {
  constexpr double label_width = 48;
  const auto take_row = [&](double height, const QString& label) {
    const QRectF row{area.left() + label_width, area.top(), area.width() - label_width, height};
    paint_text(painter, {area.topLeft(), QSizeF{label_width, height}}, label, theme.faint);
    area.setTop(row.bottom());
    return row;
  };
  const QRectF lanes = take_row(11, "lanes");
  for (int lane = 0; lane < warp_lanes; ++lane) {
    painter.fillRect(nth_box(lanes, lane, warp_lanes), (issue.lanes >> lane & 1) != 0 ? theme.accent : theme.raised);
  }
  const std::vector<LaneAccess> accesses = accesses_of(detail, issue);
  if (accesses.empty()) return;

  const bool shared = issue.space == log::IssueRecord::Space::Shared;
  take_row(std::clamp(area.height() * 0.25, 14.0, 60.0), "");
  const QRectF targets = take_row(16, shared ? "banks" : "sectors");
  const std::vector<double> places =
      (shared ? paint_banks : paint_sectors)(painter, targets, accesses, issue.lane_bytes, theme);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(with_alpha(theme.accent, 170));
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    painter.drawLine(QLineF{nth_box(lanes, accesses[index].lane, warp_lanes).center().x(), lanes.bottom(),
                            places[index], targets.top()});
  }
  painter.setRenderHint(QPainter::Antialiasing, false);
  paint_legend(painter, take_row(20, "").adjusted(0, 2, 0, 0),
               {{shared ? "served at once" : "bytes used", theme.good},
                {shared ? "in conflict" : "moved for nothing", theme.warning}},
               {&theme});
  const auto requests = requests_of(detail, issue);
  if (!requests.empty() && area.height() > 44) paint_requests(painter, area, requests, theme);
}

}  // namespace warpsight::gui
