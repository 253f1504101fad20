#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logformat/diff.h"
#include "logformat/report/json.h"
#include "logformat/report/text.h"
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

void write_changes(JsonWriter& json, std::string_view name, const std::vector<MetricChange>& metrics) {
  json.key(name).begin_array();
  for (const MetricChange& metric : metrics) {
    json.begin_object();
    json.field("name", metric.name);
    json.field("a", metric.a);
    json.field("b", metric.b);
    json.end();
  }
  json.end();
}

void write_side(JsonWriter& json, const KernelSide& side) {
  if (side.launches.empty()) return json.value(nullptr);
  json.begin_object();
  json.field("name", side.name);
  json.field("cycles", side.cycles);
  json.list("launches", side.launches);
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
  const auto a = static_cast<double>(comparison.cycles_a);
  const auto b = static_cast<double>(comparison.cycles_b);
  std::string text = fmt::format("cycles: {} -> {} ({})\n", format_number(a), format_number(b), relative(a, b));
  for (const std::string& note : comparison.notes) text += "note: " + printable(note) + '\n';
  if (!comparison.settings.empty()) {
    TextTable table{"lll"};
    table.add({"setting", "A", "B"});
    for (const SettingChange& setting : comparison.settings) table.add({setting.key, setting.a, setting.b});
    text += '\n' + table.text();
  }
  text += changes_text("kernel, in cycles", comparison.kernels, [](TextTable& table, const KernelChange& change) {
    add_change(table, either(change.a.short_name, change.b.short_name), static_cast<double>(change.a.cycles),
               static_cast<double>(change.b.cycles));
  });
  text += changes_text("line, in cycles", comparison.lines, [](TextTable& table, const LineChange& change) {
    const auto label = [](const LineSide& side) { return side.file.empty() ? "" : line_label(side.file, side.line); };
    add_change(table, either(label(change.a), label(change.b)), std::round(change.a.cycles),
               std::round(change.b.cycles), "", shortened(change.text, 60));
  });
  text += changes_text("metric", comparison.metrics, [](TextTable& table, const MetricChange& change) {
    add_change(table, change.name, change.a, change.b, change.unit);
  });
  return comparison.metrics.empty() ? text + "\nNo metric differs.\n" : text;
}

std::string comparison_json(const Comparison& comparison) {
  JsonWriter json{2};
  json.begin_object();
  json.key("cycles").begin_object();
  json.field("a", comparison.cycles_a);
  json.field("b", comparison.cycles_b);
  json.end();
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
    write_side(json.key("a"), kernel.a);
    write_side(json.key("b"), kernel.b);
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
