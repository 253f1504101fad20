// Tells a walk along pointers from a loop whose loads could overlap.

#include <algorithm>
#include <cctype>
#include <set>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/text.h"

namespace warpsight::log {
namespace {

/// The registers of one line of PTX.
struct Statement {
  std::vector<std::string_view> written, read;
};

/// Those of the first operand are written, unless it is an address.
Statement read_statement(std::string_view line) {
  Statement statement;
  if (line.starts_with('@')) line.remove_prefix(std::min(line.find_first_of(" \t"), line.size()));
  const std::size_t list_end = line.find('{') < line.find(',') ? line.find('}') : 0;
  const std::size_t first_end = std::min(line.find('['), line.find(',', list_end));
  for (std::size_t at = line.find('%'); at != std::string_view::npos; at = line.find('%', at + 1)) {
    const auto* end =
        std::find_if(line.begin() + at + 1, line.end(), [](unsigned char c) { return std::isalnum(c) == 0; });
    (at < first_end ? statement.written : statement.read).emplace_back(line.begin() + at, end);
  }
  return statement;
}

}  // namespace

/// The compiler gives nearly every value a register of its own, so the order of the statements does not matter.
bool follows_pointers(const Workload& work, const Demand& load) {
  const SourcePoint place = load.info->ptx;
  const std::optional<std::string> text = work.reader.source(work.program->file_of(place));
  if (!text) return false;
  const std::vector<std::string_view> lines = trimmed_lines(*text);
  std::uint32_t first = place.line, last = place.line;
  for (const Demand& demand : work.cost.demands) {
    if (demand.info->ptx.file != place.file || demand.info->ptx.line == 0) continue;
    first = std::min(first, demand.info->ptx.line);
    last = std::max(last, demand.info->ptx.line);
  }
  if (first == 0 || last > lines.size()) return false;
  std::multimap<std::string_view, std::string_view> flows;
  for (std::uint32_t line = first; line <= last; ++line) {
    const Statement statement = read_statement(lines[line - 1]);
    for (const std::string_view from : statement.read) {
      for (const std::string_view to : statement.written) flows.emplace(from, to);
    }
  }

  const Statement own = read_statement(lines[place.line - 1]);
  std::set<std::string_view> reached{own.written.begin(), own.written.end()};
  for (std::vector<std::string_view> open = own.written; !open.empty();) {
    const auto [begin, end] = flows.equal_range(open.back());
    open.pop_back();
    for (auto flow = begin; flow != end; ++flow) {
      if (reached.insert(flow->second).second) open.push_back(flow->second);
    }
  }
  return std::ranges::any_of(own.read, [&](std::string_view name) { return reached.contains(name); });
}

}  // namespace warpsight::log
