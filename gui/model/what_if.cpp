#include "gui/model/what_if.h"

#include <algorithm>
#include <map>

#include "gui/model/format.h"
#include "gui/model/metric_name.h"
#include "logformat/analysis/ranges.h"
#include "logformat/analysis/text.h"

namespace warpsight::gui {
namespace {

QStringList within(log::Range range) {
  return range == log::Range{} ? QStringList{} : QStringList{"--range", QString{"%1:%2"}.arg(range.from).arg(range.to)};
}

std::vector<std::uint32_t> launches_from(const log::Catalog& catalog, const log::Ideal::Place& place) {
  std::vector<std::uint32_t> ids;
  for (const log::LaunchRecord& launch : catalog.kernels) {
    const log::RangeInfo* call = catalog.caller_of(launch);
    if (launch.timed && call != nullptr && call->line == place.line && call->file == place.file)
      ids.push_back(launch.id);
  }
  return ids;
}

}  // namespace

std::vector<LineChoice> read_line_choices(log::Reader& reader, log::Range range, const log::Ideal::Place& marked) {
  constexpr std::size_t most = 12;
  constexpr CounterName states{"sm.warp_states"};
  std::vector<LineChoice> lines;
  double total = 0;
  for (const log::LineRow& row : log::line_table(reader, {range})) {
    total += lines.emplace_back(LineChoice{{row.file, row.line}, {}, reader.layout().sum(row.counts, states)}).share;
  }
  for (const log::LineRow& row : log::caller_table(reader, range)) {
    lines.push_back({{row.file, row.line}, {}, reader.layout().sum(row.counts, states)});
    lines.back().launches = launches_from(reader.catalog(), lines.back().place);
  }
  std::erase_if(lines, [](const LineChoice& line) { return line.place.file.empty() || !(line.share > 0); });
  std::ranges::stable_sort(lines, std::greater{}, [&](const LineChoice& line) {
    return std::pair{line.place == marked, line.share};
  });
  lines.resize(std::min(lines.size(), most));

  std::map<std::string, std::string> texts;
  for (LineChoice& line : lines) {
    line.share /= total;
    const auto [text, is_new] = texts.try_emplace(line.place.file);
    if (is_new) text->second = reader.source(line.place.file).value_or("");
    const std::vector<std::string_view> all = log::trimmed_lines(text->second);
    if (line.place.line - 1 < all.size()) line.code = text_of(all[line.place.line - 1]).simplified();
  }
  return lines;
}

Inquiry inquiry_about(const LineChoice& line, log::Ideal::Kind kind, log::Range range) {
  const log::IdealKind& named = log::ideal_kinds()[std::size_t(kind)];
  log::Ideal ideal{kind};
  if (line.launches.empty() && named.has_lines) ideal.places = {line.place};
  Inquiry inquiry{"What if " + text_of(log::line_label(line.place.file, line.place.line)) + " ran with " +
                      text_of(named.description),
                  QStringList{"--ideal", text_of(ideal.text())} + within(range)};
  QStringList ids;
  for (const std::uint32_t id : line.launches) ids << QString::number(id);
  if (!ids.isEmpty()) inquiry.arguments << "--kernels" << ids.join(',');
  return inquiry;
}

Inquiry inquiry_about(const QString& setting, const QString& value, log::Range range) {
  return {"What if " + setting + " were " + value, QStringList{"--set=" + setting + '=' + value} + within(range)};
}

}  // namespace warpsight::gui
