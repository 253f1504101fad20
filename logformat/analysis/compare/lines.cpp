#include "logformat/analysis/compare/lines.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "logformat/analysis/estimates.h"
#include "logformat/analysis/text.h"

namespace warpsight::log {
namespace {

using Texts = std::vector<std::string_view>;

/// Larger stretches between equal ends are matched by position alone.
constexpr std::size_t largest_table = 1 << 24;

/// The positions of a longest common subsequence.
std::vector<std::pair<std::size_t, std::size_t>> common_lines(std::span<const std::string_view> a,
                                                              std::span<const std::string_view> b) {
  std::vector<std::pair<std::size_t, std::size_t>> common;
  const std::size_t width = b.size() + 1;
  if ((a.size() + 1) * width > largest_table) return common;
  std::vector<std::uint16_t> longest((a.size() + 1) * width);
  for (std::size_t i = a.size(); i-- > 0;) {
    for (std::size_t j = b.size(); j-- > 0;) {
      longest[i * width + j] = a[i] == b[j] ? longest[(i + 1) * width + j + 1] + 1
                                            : std::max(longest[(i + 1) * width + j], longest[i * width + j + 1]);
    }
  }
  for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    if (a[i] == b[j]) {
      common.emplace_back(i++, j++);
    } else {
      ++(longest[(i + 1) * width + j] >= longest[i * width + j + 1] ? i : j);
    }
  }
  return common;
}

struct FileCosts {
  std::map<std::uint32_t, double> lines;
  double cycles = 0;
  std::string text;
};

std::map<std::string, FileCosts> costs_by_file(const ChosenLaunches& run) {
  Reader& reader = run.reader;
  const Layout& layout = reader.layout();
  const std::uint32_t states = layout.find_metric("sm.warp_states");
  std::map<std::uint32_t, double> cycles_per_warp_cycle;
  std::vector<LaunchPart> parts;
  for (const std::uint32_t id : run.ids) parts.push_back(*row_of(run.rows, id));
  std::map<std::uint32_t, double> weights = sample_weights(reader.catalog(), parts);
  for (const std::uint32_t id : run.ids) ++weights[id];
  for (const auto& [id, weight] : weights) {
    const KernelRow& row = *row_of(run.rows, id);
    cycles_per_warp_cycle[id] = weight * quotient(row.cycles(), layout.sum(row.counts, states));
  }
  std::map<std::string, FileCosts> files;
  for (const LineRow& row : line_table(reader, {.each_kernel = true})) {
    const double cycles = layout.sum(row.counts, states) * cycles_per_warp_cycle[row.kernel];
    if (!(cycles > 0)) continue;
    files[row.file].lines[row.line] += cycles;
    files[row.file].cycles += cycles;
  }
  for (auto& [path, file] : files) file.text = reader.source(path).value_or("");
  return files;
}

/// The file of the same path, or of the same name, or else the costliest if `path` is its run's costliest too.
std::string partner_of(const std::string& path, const std::map<std::string, FileCosts>& own,
                       const std::map<std::string, FileCosts>& other) {
  if (other.contains(path)) return path;
  for (const auto& entry : other) {
    if (!own.contains(entry.first) &&
        std::filesystem::path{entry.first}.filename() == std::filesystem::path{path}.filename())
      return entry.first;
  }
  const auto costliest = [](const auto& files) {
    return std::max_element(files.begin(), files.end(),
                            [](const auto& x, const auto& y) { return x.second.cycles < y.second.cycles; })
        ->first;
  };
  return !other.empty() && costliest(own) == path && !own.contains(costliest(other)) ? costliest(other) : "";
}

std::string text_of(const Texts& lines, std::uint32_t line) {
  return line >= 1 && line <= lines.size() ? std::string{lines[line - 1]} : "";
}

}  // namespace

std::vector<std::uint32_t> match_lines(std::string_view a, std::string_view b) {
  const Texts from = trimmed_lines(a);
  const Texts to = trimmed_lines(b);
  const auto head =
      static_cast<std::size_t>(std::mismatch(from.begin(), from.end(), to.begin(), to.end()).first - from.begin());
  std::size_t tail = 0;
  while (head + tail < std::min(from.size(), to.size()) && from[from.size() - 1 - tail] == to[to.size() - 1 - tail])
    ++tail;

  auto anchors = common_lines(std::span{from}.subspan(head, from.size() - head - tail),
                              std::span{to}.subspan(head, to.size() - head - tail));
  for (auto& anchor : anchors) anchor = {anchor.first + head, anchor.second + head};
  anchors.emplace_back(from.size() - tail, to.size() - tail);
  anchors.emplace_back(from.size(), to.size());

  // From one anchor up to the next, lines pair off in order: the anchor itself, and then those that were edited.
  std::vector<std::uint32_t> partners(from.size() + 1);
  std::pair<std::size_t, std::size_t> at{0, 0};
  for (const auto& anchor : anchors) {
    while (at.first < anchor.first && at.second < anchor.second)
      partners[++at.first] = static_cast<std::uint32_t>(++at.second);
    at = anchor;
  }
  return partners;
}

std::vector<LineChange> compare_lines(const ChosenLaunches& a, const ChosenLaunches& b) {
  const std::map<std::string, FileCosts> files_a = costs_by_file(a);
  std::map<std::string, FileCosts> files_b = costs_by_file(b);
  std::vector<LineChange> changes;
  for (const auto& [path, file] : files_a) {
    const std::string other_path = partner_of(path, files_a, files_b);
    FileCosts nothing;
    FileCosts& other = other_path.empty() ? nothing : files_b[other_path];
    const std::vector<std::uint32_t> partners = match_lines(file.text, other.text);
    const Texts texts = trimmed_lines(file.text);
    const Texts other_texts = trimmed_lines(other.text);
    const bool by_number = !other_path.empty() && (file.text.empty() || other.text.empty());
    for (const auto& [line, cycles] : file.lines) {
      const std::uint32_t partner = by_number ? line : line < partners.size() ? partners[line] : 0;
      if (partner == 0) {
        changes.push_back({{path, line, cycles}, {}, text_of(texts, line)});
        continue;
      }
      changes.push_back(
          {{path, line, cycles}, {other_path, partner, other.lines[partner]}, text_of(other_texts, partner)});
      other.lines.erase(partner);
    }
  }
  for (const auto& [path, file] : files_b) {
    const Texts texts = trimmed_lines(file.text);
    for (const auto& [line, cycles] : file.lines) changes.push_back({{}, {path, line, cycles}, text_of(texts, line)});
  }
  const auto effect = [](const LineChange& change) { return std::abs(change.b.cycles - change.a.cycles); };
  std::erase_if(changes, [&](const LineChange& change) { return effect(change) < 0.5; });
  std::stable_sort(changes.begin(), changes.end(),
                   [&](const LineChange& x, const LineChange& y) { return effect(x) > effect(y); });
  return changes;
}

}  // namespace warpsight::log
