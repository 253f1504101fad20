#include "logformat/report/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logformat/analysis/text.h"
#include "logformat/report/json.h"
#include "logformat/tables.h"

namespace warpsight::log {
namespace {

constexpr std::size_t changes_shown = 15;

std::string relative(double a, double b) {
  return a == b ? "same" : a == 0 ? "new" : fmt::format("{:+.1f}%", (b / a - 1) * 100);
}

void add_change(TextTable& table, const std::string& name, double a, double b, std::string_view unit = "",
                const std::string& text = "") {
  table.add({name, format_value(a, unit), format_value(b, unit), relative(a, b), text});
}

/// `row` adds one item to the table.
template <class T, class Row>
std::string changes_text(const std::string& title, const std::vector<T>& items, const Row& row) {
  if (items.empty()) return {};
  TextTable table{"lrrrl"};
  table.add({title, "A", "B", "change"});
  for (std::size_t index = 0; index < std::min(items.size(), changes_shown); ++index) row(table, items[index]);
  return '\n' + table.text() +
         (items.size() > changes_shown ? fmt::format("and {} more, in --json\n", items.size() - changes_shown) : "");
}

std::string either(const std::string& a, const std::string& b) {
  return a == b ? a : a.empty() ? b + " (only B)" : b.empty() ? a + " (only A)" : a + " -> " + b;
}

std::string change_line(std::string_view what, double a, double b, std::string_view unit = "") {
  if (std::isnan(a) || std::isnan(b)) return {};
  return fmt::format("{}: {} -> {} ({})\n", what, format_value(a, unit), format_value(b, unit), relative(a, b));
}

double energy_delay(const ComparedRun& run) { return run.kernel_joules * run.kernel_seconds; }

std::string energy_lines(const ComparedRun& a, const ComparedRun& b, const std::string& part) {
  const std::string mark = a.energy_mark == b.energy_mark ? a.energy_mark
                           : a.energy_mark.empty()        ? b.energy_mark + " for B"
                                                          : a.energy_mark + " for A";
  return change_line(marked("kernel energy" + part, mark), a.kernel_joules, b.kernel_joules, "J") +
         change_line(marked("energy-delay", mark), energy_delay(a), energy_delay(b), "J s");
}

std::string headline(const Comparison& comparison) {
  const ComparedRun &a = comparison.a, &b = comparison.b;
  const std::string part =
      comparison.same_work && !std::isnan(a.cycles)
          ? ""
          : fmt::format(" of the {} launch{} that both timed", a.launches, a.launches == 1 ? "" : "es");
  std::string text =
      comparison.same_work ? "" : "The runs did not time the same work, so their totals are not compared.\n";
  if (!comparison.same_clock)
    text += change_line("kernel time in us" + part, a.kernel_seconds * 1e6, b.kernel_seconds * 1e6);
  text += change_line("kernel cycles" + part, a.kernel_cycles, b.kernel_cycles);
  if (const double margin = std::hypot(a.margin, b.margin); margin > 0) {
    const bool is_clear = std::abs(b.kernel_cycles - a.kernel_cycles) > margin;
    text += fmt::format("That is estimated, to within {:.1f}% of A (95%){}.\n", 100 * margin / a.kernel_cycles,
                        is_clear ? "" : ", so there may be no change at all");
  }
  if (a.cycles != a.kernel_cycles || b.cycles != b.kernel_cycles)
    text += change_line("cycles with copies and idle time", a.cycles, b.cycles);
  return text + energy_lines(a, b, part);
}

void add_kernel_change(TextTable& table, const KernelChange& change) {
  const std::string name = either(change.a.short_name, change.b.short_name);
  if (change.comparable()) {
    const bool all = change.a.counted == change.a.launches && change.b.counted == change.b.launches;
    const std::size_t most = std::max(change.a.launches.size(), change.b.launches.size());
    return add_change(table, marked(name, change.a.margin + change.b.margin > 0 ? "estimated" : ""), change.a.cycles,
                      change.b.cycles, "", all ? "" : fmt::format("{} of {} launches", change.a.counted.size(), most));
  }
  const auto cell = [](const ComparedKernel& side) {
    return side.mark.empty() || side.mark == "estimated" ? marked(format_number(side.cycles), side.mark) : side.mark;
  };
  table.add({name, cell(change.a), cell(change.b), "-"});
}

void write_both(JsonWriter& json, std::string_view name, const auto& a, const auto& b) {
  json.key(name).begin_object();
  json.field("a", a);
  json.field("b", b);
  json.end();
}

void write_changes(JsonWriter& json, std::string_view name, const std::vector<MetricChange>& metrics) {
  json.key(name).begin_array();
  for (const MetricChange& metric : metrics) {
    json.begin_object();
    json.field("name", metric.name);
    json.field("a", metric.a);
    json.field("b", metric.b);
    if (!metric.mark.empty()) json.field("mark", metric.mark);
    json.end();
  }
  json.end();
}

void write_side(JsonWriter& json, const ComparedKernel& side, bool has_partner) {
  if (side.launches.empty()) return json.value(nullptr);
  json.begin_object();
  json.field("name", side.name);
  const bool is_result = !side.counted.empty() || ((side.mark.empty() || side.mark == "estimated") && !has_partner);
  json.field("cycles", is_result ? side.cycles : NAN);
  json.list("launches", side.launches);
  json.list("compared_launches", side.counted);
  json.field("mark", side.mark);
  if (side.margin > 0) json.field("margin", side.margin);
  json.end();
}

void write_side(JsonWriter& json, const LineSide& side) {
  if (side.file.empty()) return json.value(nullptr);
  json.begin_object();
  json.field("file", side.file);
  json.field("line", side.line);
  json.field("cycles", std::round(side.cycles));
  json.end();
}

}  // namespace

std::string comparison_text(const Comparison& comparison) {
  std::string text = headline(comparison);
  for (const std::string& note : comparison.notes) text += "note: " + printable(note) + '\n';
  if (!comparison.settings.empty()) {
    TextTable table{"lll"};
    table.add({"setting", "A", "B"});
    for (const SettingChange& setting : comparison.settings) table.add({setting.key, setting.a, setting.b});
    text += '\n' + table.text();
  }
  text += changes_text("kernel, in cycles", comparison.kernels, add_kernel_change);
  text += changes_text("line, in cycles", comparison.lines, [](TextTable& table, const LineChange& change) {
    const auto label = [](const LineSide& side) { return side.file.empty() ? "" : line_label(side.file, side.line); };
    add_change(table, either(label(change.a), label(change.b)), std::round(change.a.cycles),
               std::round(change.b.cycles), "", shortened(change.text, 60));
  });
  text += changes_text("metric", comparison.metrics, [](TextTable& table, const MetricChange& change) {
    add_change(table, marked(change.name, change.mark), change.a, change.b, change.unit);
  });
  return comparison.metrics.empty() && !std::isnan(comparison.a.kernel_cycles) ? text + "\nNo metric differs.\n" : text;
}

std::string comparison_json(const Comparison& comparison) {
  JsonWriter json{2};
  json.begin_object();
  const ComparedRun &a = comparison.a, &b = comparison.b;
  const auto of_runs = [&](double value) { return comparison.same_work ? value : NAN; };
  write_both(json, "cycles", a.cycles, b.cycles);
  write_both(json, "kernel_cycles", of_runs(a.kernel_cycles), of_runs(b.kernel_cycles));
  write_both(json, "kernel_seconds", of_runs(a.kernel_seconds), of_runs(b.kernel_seconds));
  if (a.margin + b.margin > 0) write_both(json, "kernel_cycles_margin", of_runs(a.margin), of_runs(b.margin));
  write_both(json, "kernel_joules", of_runs(a.kernel_joules), of_runs(b.kernel_joules));
  write_both(json, "energy_delay", of_runs(energy_delay(a)), of_runs(energy_delay(b)));
  write_both(json, "energy_mark", a.energy_mark, b.energy_mark);
  json.field("same_work", comparison.same_work);
  write_both(json, "mark", a.mark, b.mark);
  json.list("notes", comparison.notes);
  json.key("settings").begin_array();
  for (const SettingChange& setting : comparison.settings) {
    json.begin_object();
    json.field("key", setting.key);
    json.field("a", setting.a);
    json.field("b", setting.b);
    json.end();
  }
  json.end();
  json.key("kernels").begin_array();
  for (const KernelChange& kernel : comparison.kernels) {
    json.begin_object();
    write_side(json.key("a"), kernel.a, !kernel.b.launches.empty());
    write_side(json.key("b"), kernel.b, !kernel.a.launches.empty());
    write_changes(json, "metrics", kernel.metrics);
    json.end();
  }
  json.end();
  json.key("lines").begin_array();
  for (const LineChange& line : comparison.lines) {
    json.begin_object();
    write_side(json.key("a"), line.a);
    write_side(json.key("b"), line.b);
    json.field("text", line.text);
    json.end();
  }
  json.end();
  write_changes(json, "metrics", comparison.metrics);
  json.end();
  return json.take();
}

}  // namespace warpsight::log
