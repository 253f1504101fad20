#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logformat/analysis/text.h"
#include "logformat/profile/correlate.h"
#include "logformat/report/json.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

double signed_error(double simulated, double measured) {
  return simulated == measured ? 0 : quotient(simulated - measured, measured);
}

std::string error_text(double error, const char* sign = "+") {
  return std::isnan(error) ? "-" : fmt::format("{}{:.1f}%", error > 0 ? sign : "", error * 100);
}

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text))
    escaped += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  return escaped;
}

/// A row for each launch, and a column for each rate.
std::string timelines_text(const Correlation& correlation) {
  std::vector<std::vector<std::string>> rows(correlation.launches.size());
  std::vector<std::string> head{"error over time"}, all{"  all launches"}, stretched{"  at the card's lengths"};
  for (const Correlation::Timeline& timeline : correlation.timelines) {
    for (const Correlation::Course& course : timeline.courses) {
      const Correlation::Launch& launch = correlation.launches[course.launch];
      std::vector<std::string>& row = rows[course.launch];
      row.resize(correlation.timelines.size() + 1, "-");
      row[0] = fmt::format("  launch {}: {}", launch.id, launch.name);
      if (!course.negligible) row[head.size()] = error_text(quotient(course.gaps, course.measured), "");
    }
    head.push_back(timeline.name);
    all.push_back(error_text(timeline.error(), ""));
    stretched.push_back(error_text(timeline.stretched_error(), ""));
  }
  TextTable table{'l' + std::string(correlation.timelines.size(), 'r')};
  table.add(head);
  for (const std::vector<std::string>& row : rows) {
    if (!row.empty()) table.add(row);
  }
  table.add(all);
  table.add(stretched);
  return table.text();
}

void add_launch(JsonWriter& json, const Correlation::Launch& launch) {
  json.field("program", launch.program);
  json.field("id", launch.id);
  json.field("kernel", launch.name);
}

void add_timeline(JsonWriter& json, const Correlation& correlation, const Correlation::Timeline& timeline) {
  json.begin_object();
  json.field("name", timeline.name);
  json.field("profiler_name", timeline.profiler_name);
  json.field("error", timeline.error());
  json.field("stretched_error", timeline.stretched_error());
  json.key("launches").begin_array();
  for (const Correlation::Course& course : timeline.courses) {
    json.begin_object();
    add_launch(json, correlation.launches[course.launch]);
    json.field("simulated", course.simulated);
    json.field("measured", course.measured);
    json.field("error", course.negligible ? NAN : quotient(course.gaps, course.measured));
    json.field("stretched_error", course.negligible ? NAN : quotient(course.stretched_gaps, course.measured));
    json.end();
  }
  json.end();
  json.end();
}

/// A square plot with the same decades on both axes. Lengths are points.
class Scatter {
 public:
  Scatter(double least, double most)
      : first_decade_(static_cast<int>(std::floor(std::log10(least / 1.1)))),
        last_decade_(static_cast<int>(std::ceil(std::log10(most * 1.1)))) {}

  void add_frame(const std::string& quantity) {
    const int step = (last_decade_ - first_decade_ + 5) / 6;
    for (int decade = first_decade_; decade <= last_decade_; decade += step) {
      const double at = offset_of(std::pow(10, decade));
      const std::string label = fmt::format(R"(10<tspan dy="-3" font-size="7">{}</tspan>)", decade);
      add_line(at, 0, at, side, R"(stroke="#ddd")");
      add_line(0, at, side, at, R"(stroke="#ddd")");
      add_text(left + at, bottom + 13, "middle", label);
      add_text(left - 4, bottom - at + 3, "end", label);
    }
    add_line(0, 0, side, side, R"(stroke="#000" stroke-dasharray="3 2")");
    body_ += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="none" stroke="#000" stroke-width="0.6"/>)"
                         "\n",
                         left, bottom - side, side, side);
    add_text(left + side / 2, bottom + 26, "middle", "measured " + xml_text(quantity));
    body_ += R"svg(<g transform="rotate(-90)">)svg";
    add_text(side / 2 - bottom, 9, "middle", "simulated " + xml_text(quantity));
    body_ += "</g>\n";
  }

  void add_point(double measured, double simulated, const std::string& name) {
    body_ += fmt::format(
        R"(<circle cx="{:.2f}" cy="{:.2f}" r="2.2" fill="#0072b2" fill-opacity="0.65"><title>{}</title></circle>)"
        "\n",
        left + offset_of(measured), bottom - offset_of(simulated), xml_text(name));
  }

  void add_caption(const std::string& text) {
    add_text(left + 6, bottom - side + 12 + 10 * captions_++, "start", text);
  }

  std::string svg() const {
    return R"(<svg xmlns="http://www.w3.org/2000/svg" width="240pt" height="232pt" viewBox="0 0 240 232" )"
           R"(font-family="Helvetica, Arial, sans-serif" font-size="8">)"
           "\n"
           R"(<rect width="240" height="232" fill="#fff"/>)"
           "\n" +
           body_ + "</svg>\n";
  }

 private:
  static constexpr double left = 36, bottom = 202, side = 193;

  double offset_of(double value) const {
    return (std::log10(value) - first_decade_) / (last_decade_ - first_decade_) * side;
  }

  void add_line(double x1, double y1, double x2, double y2, const char* style) {
    body_ += fmt::format(R"(<path d="M{:.2f} {:.2f}L{:.2f} {:.2f}" stroke-width="0.5" {}/>)"
                         "\n",
                         left + x1, bottom - y1, left + x2, bottom - y2, style);
  }

  void add_text(double x, double y, const char* anchor, const std::string& markup) {
    body_ += fmt::format(R"(<text x="{:.2f}" y="{:.2f}" text-anchor="{}">{}</text>)"
                         "\n",
                         x, y, anchor, markup);
  }

  int first_decade_, last_decade_;
  int captions_ = 0;
  std::string body_;
};

}  // namespace

std::string correlation_text(const Correlation& correlation) {
  std::vector<TextTable> launches;
  for (const Correlation::Launch& launch : correlation.launches) {
    launches.emplace_back("lrrr").add(
        {fmt::format("{}, launch {}: {}", launch.program, launch.id, launch.name), "simulated", "measured", "error"});
  }
  TextTable all{"lrrrl"};
  all.add({fmt::format("all {} launches", launches.size()), "simulated", "measured", "|error|", "the profiler's name"});
  for (const Correlation::Counter& counter : correlation.counters) {
    double simulated = 0;
    double measured = 0;
    for (const Correlation::Point& point : counter.points) {
      simulated += point.simulated;
      measured += point.measured;
      if (point.simulated == 0 && point.measured == 0) continue;
      launches[point.launch].add({"  " + counter.name, format_number(point.simulated), format_number(point.measured),
                                  error_text(signed_error(point.simulated, point.measured))});
    }
    const double divisor = counter.is_ratio ? static_cast<double>(counter.points.size()) : 1;
    all.add({"  " + counter.name, format_number(simulated / divisor), format_number(measured / divisor),
             error_text(counter.error(), ""), counter.profiler_name});
  }
  std::string text;
  if (!correlation.counters.empty()) {
    for (const TextTable& launch : launches) text += launch.text() + '\n';
    text += all.text();
  }
  if (!correlation.timelines.empty()) text += (text.empty() ? "" : "\n") + timelines_text(correlation);
  for (const std::string& note : correlation.notes) text += "note: " + printable(note) + '\n';
  return text;
}

std::string correlation_json(const Correlation& correlation) {
  JsonWriter json{4};
  json.begin_object();
  json.key("counters").begin_array();
  for (const Correlation::Counter& counter : correlation.counters) {
    json.begin_object();
    json.field("name", counter.name);
    json.field("profiler_name", counter.profiler_name);
    json.field("error", counter.error());
    json.key("launches").begin_array();
    for (const Correlation::Point& point : counter.points) {
      json.begin_object();
      add_launch(json, correlation.launches[point.launch]);
      json.field("simulated", point.simulated);
      json.field("measured", point.measured);
      json.field("error", signed_error(point.simulated, point.measured));
      json.end();
    }
    json.end();
    json.end();
  }
  json.end();
  json.key("timelines").begin_array();
  for (const Correlation::Timeline& timeline : correlation.timelines) add_timeline(json, correlation, timeline);
  json.end();
  json.list("notes", correlation.notes);
  json.end();
  return json.take();
}

std::string correlation_svg(const Correlation& correlation, const std::string& name) {
  std::vector<std::string> names;
  for (const Correlation::Counter& counter : correlation.counters) names.push_back(counter.name);
  const auto index = static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  if (index == names.size())
    throw InputError(
        fmt::format("\"{}\" is not in both the log and the profile; choose one of: {}", name, join(names)));
  const Correlation::Counter& counter = correlation.counters[index];

  std::vector<Correlation::Point> points = counter.points;
  const std::size_t zeros = std::erase_if(
      points, [](const Correlation::Point& point) { return point.simulated <= 0 || point.measured <= 0; });
  if (points.empty()) throw InputError(name + " is 0 in every launch, which a logarithmic plot cannot show");
  double least = points[0].measured;
  double most = least;
  for (const Correlation::Point& point : points) {
    least = std::min({least, point.simulated, point.measured});
    most = std::max({most, point.simulated, point.measured});
  }
  Scatter scatter{least, most};
  scatter.add_frame(name);
  for (const Correlation::Point& point : points) {
    const Correlation::Launch& launch = correlation.launches[point.launch];
    scatter.add_point(point.measured, point.simulated,
                      fmt::format("{}, launch {}: {}", launch.program, launch.id, launch.name));
  }
  scatter.add_caption(fmt::format("{} launches, error {}", counter.points.size(), error_text(counter.error(), "")));
  if (zeros > 0) scatter.add_caption(fmt::format("{} at 0 are not drawn", zeros));
  return scatter.svg();
}

}  // namespace warpsight::log
