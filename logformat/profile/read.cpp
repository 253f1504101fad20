#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include "logformat/profile/csv.h"
#include "logformat/profile/profile.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr std::uint64_t largest_profile = 1 << 30;
constexpr std::size_t no_column = std::string::npos;

bool is_kernel_column(const std::string& name) {
  return name == "kernel name" || name == "kernel" || name == "function name";
}

/// Whether each row is one sample.
bool is_table_of_samples(const std::vector<std::string>& names) {
  return std::ranges::all_of(std::array{"metric", "ns", "value"},
                             [&](const char* name) { return std::ranges::count(names, name) != 0; });
}

/// Finds the header, and returns its names in lower case. The program's own output may come first, and hold anything.
std::vector<std::string> read_header(CsvReader& csv) {
  while (const std::optional<std::string_view> line = csv.next_line()) {
    if (line->size() > CsvReader::longest_record) continue;
    for (const char separator : {',', ';', '\t'}) {
      csv.separator = separator;
      std::vector<std::string> names = csv.fields_of(lowercase(*line));
      if (names.size() > 1 && (std::ranges::any_of(names, is_kernel_column) || is_table_of_samples(names)))
        return names;
    }
  }
  throw InputError(Location{csv.where.file}, "no line names a column \"Kernel Name\"; make the file with `ncu --csv`");
}

/// The details page gives labels in place of names.
std::string profiler_name_of(const std::string& label) {
  static const std::map<std::string, std::string> names{
      {"elapsed cycles", "gpc__cycles_elapsed.max"},
      {"duration", "gpu__time_duration.sum"},
      {"sm active cycles", "sm__cycles_active.avg"},
      {"executed instructions", "smsp__inst_executed.sum"},
      {"achieved occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"}};
  const auto found = names.find(label);
  if (found != names.end()) return found->second;
  const bool describes_the_setup = label.starts_with("device__") || label.starts_with("launch__") ||
                                   label.starts_with("nvlink__") || label.starts_with("numa__");
  return label.find("__") == std::string::npos || describes_the_setup ? "" : label;
}

/// The name by which a metric's samples are kept, or nothing if it is not sampled. The profiler's own sections put a
/// group before some names, as in "fbsp.triagecompute.dramc__read_throughput". The times at which each pass's launch
/// starts and ends are kept in the same way.
std::string sampled_name_of(std::string_view label) {
  constexpr std::string_view prefix = "pmsampling:";
  const bool is_sampled = label.starts_with(prefix) || label.starts_with("profiler__timestamp_workload_") ||
                          label.starts_with("profiler__pmsampler_ctxsw_");
  if (label.starts_with(prefix)) label.remove_prefix(prefix.size());
  const std::size_t group = label.substr(0, label.find("__")).find("triage");
  if (group != no_column) return std::string{label.substr(label.find('.', group) + 1)};
  return is_sampled ? std::string{label} : "";
}

/// Those of the device's attributes that say what a share of a peak, or a nanosecond, amounts to.
std::string attribute_of(std::string_view label) {
  for (const char* name : {"multiprocessor_count", "num_schedulers_per_multiprocessor", "clock_rate",
                           "memory_clock_rate", "global_memory_bus_width"}) {
    if (label.starts_with("device__attribute_") && label.substr(18) == name) return name;
  }
  return "";
}

/// Scaled units are powers of 1,000. Time with no unit is in the profiler's base unit, nanoseconds.
double scale_of(const std::string& metric, std::string_view unit) {
  if (metric.find("time_duration") != std::string::npos) {
    if (unit.starts_with("µ") || unit.starts_with('u')) return 1e-6;
    return unit.starts_with('m') ? 1e-3 : unit.starts_with('s') ? 1 : 1e-9;
  }
  const std::size_t power =
      unit.empty()
          ? no_column
          : std::string_view{"KMGT"}.find(static_cast<char>(std::toupper(static_cast<unsigned char>(unit[0]))));
  if (power == no_column) return 1;
  const std::string base = lowercase(unit.substr(1, unit.find('/') - 1));
  for (const char* known : {"b", "byte", "bytes", "cycle", "inst", "sector", "request", "warp"}) {
    if (base == known) return std::pow(1000, static_cast<double>(power + 1));
  }
  return 1;
}

/// Some of the profiler's other metrics have text for a value.
bool is_count(const std::string& metric) { return metric.ends_with(".sum") || metric.ends_with(".max"); }

/// How a counter that could not be measured is shown, perhaps after a mark such as "(!)".
bool means_no_value(std::string_view text) {
  return text.starts_with('-') || text.ends_with("n/a") || text.ends_with("nan") || text.ends_with("inf") ||
         text.ends_with("no data");
}

/// A number that cannot be read until the file's decimal mark is known.
struct Cell {
  enum class Kind : std::uint8_t { Metric, Attribute, Sample };

  std::size_t launch = 0;
  std::string metric;
  std::string digits;  ///< Without the blanks and apostrophes that some locales group digits by.
  double scale = 1;
  std::uint32_t line = 0;
  Kind kind = Kind::Metric;
  std::int64_t nanoseconds = 0;  ///< Of a sample.
};

std::string digits_of(std::string text) {
  std::erase_if(
      text, [](unsigned char letter) { return letter == ' ' || letter == '\'' || letter == '%' || letter >= 0x80; });
  return text;
}

/// The decimal mark that a number must have, or 0 if it could be read with either, as "1,234" can.
char decimal_mark_of(std::string_view digits) {
  const std::size_t last = digits.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  const char mark = digits[last];
  if (digits.find(mark) != last) return mark == '.' ? ',' : '.';
  const bool could_group =
      digits.size() - last == 4 && last <= 3 && digits[0] != '0' && digits.find_first_of(".,") == last;
  return could_group ? '\0' : mark;
}

/// A whole number without the marks that group its digits, or the ".0" after it. Any other fraction stays.
std::string without_marks(std::string digits) {
  const std::size_t last = digits.find_last_of(".,");
  if (last == std::string::npos) return digits;
  if (digits.size() - last == 4 && digits.find_first_of(".,") <= 3) {
    std::erase(digits, char{digits[last]});
  } else if (digits.find_first_not_of('0', last + 1) == std::string::npos) {
    digits.erase(last);
  }
  return digits;
}

/// The profiler writes numbers as its user's locale does, and one that is unambiguous settles it for the file.
void read_numbers(const std::string& path, std::vector<Cell>& cells, std::vector<ProfiledLaunch>& launches) {
  char mark = 0;
  for (const Cell& cell : cells) {
    const char own = decimal_mark_of(cell.digits);
    if (own != 0 && mark != 0 && own != mark)
      throw InputError({path, cell.line}, cell.digits + " has another decimal mark than the numbers before it");
    if (own != 0) mark = own;
  }
  // Failing that, a count in its base unit is whole, so its separator groups digits.
  for (const Cell& cell : cells) {
    const std::size_t at = cell.digits.find_first_of(".,");
    if (mark == 0 && at != std::string::npos && cell.scale == 1 && is_count(cell.metric)) {
      mark = cell.digits[at] == ',' ? '.' : ',';
    }
  }
  for (Cell& cell : cells) {
    if (mark == 0 && cell.digits.find_first_of(".,") != std::string::npos) {
      throw InputError({path, cell.line},
                       cell.digits + " could be a fraction or thousands; profile with `--print-units base`");
    }
    std::erase(cell.digits, mark == ',' ? '.' : ',');
    std::replace(cell.digits.begin(), cell.digits.end(), ',', '.');
    double value = 0;
    const char* end = cell.digits.data() + cell.digits.size();
    const auto result = std::from_chars(cell.digits.data(), end, value);
    if (result.ptr != end || result.ec != std::errc{})
      throw InputError({path, cell.line}, "the value of " + cell.metric + " is not a number");
    ProfiledLaunch& launch = launches[cell.launch];
    if (cell.kind != Cell::Kind::Sample) {
      (cell.kind == Cell::Kind::Metric ? launch.metrics : launch.attributes)[cell.metric] = value * cell.scale;
      continue;
    }
    launch.samples[cell.metric].push_back({cell.nanoseconds, value * cell.scale});
  }
}

/// "(24, 24, 1)" or "24x24x1".
std::vector<std::uint32_t> grid_of(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return std::isdigit(letter) == 0; }, ' ');
  std::vector<std::uint32_t> grid;
  std::istringstream numbers{text};
  for (std::uint32_t extent = 0; numbers >> extent;) grid.push_back(extent);
  return grid.size() == 3 ? grid : std::vector<std::uint32_t>{};
}

class ProfileReader {
 public:
  ProfileReader(const std::string& path, std::string_view text) : csv_(path, text), names_(read_header(csv_)) {}

  std::vector<ProfiledLaunch> read(const std::map<std::string, std::string>& where) {
    for (const auto& wanted : where) {
      if (column(lowercase(wanted.first)) == no_column)
        throw InputError(Location{csv_.where.file}, "it has no column \"" + wanted.first + '"');
    }
    const auto kernel =
        static_cast<std::size_t>(std::find_if(names_.begin(), names_.end(), is_kernel_column) - names_.begin());
    if (is_table_of_samples(names_)) return read_samples(kernel, where);
    std::vector<std::string> units(names_.size());
    while (const std::optional<std::string_view> line = csv_.next_line()) {
      if (line->starts_with("==")) continue;  // A message from the profiler.
      row_ = csv_.record_from(*line);
      if (field(kernel).empty()) {  // In the raw layout, the first such row holds the units.
        if (launches_.empty() && row_.size() == names_.size() && !join(row_, "").empty()) units = row_;
        continue;
      }
      if (lowercase(field(kernel)) == names_[kernel]) continue;
      if (is_wanted(where)) read_row(field(kernel), units);
    }
    return finish(where);
  }

 private:
  using Conditions = std::map<std::string, std::string>;

  bool is_wanted(const Conditions& where) const {
    return std::ranges::all_of(
        where, [&](const auto& wanted) { return field(column(lowercase(wanted.first))) == wanted.second; });
  }

  std::vector<ProfiledLaunch> finish(const Conditions& where) {
    if (launches_.empty())
      throw InputError(Location{csv_.where.file},
                       where.empty() ? "it has no launches" : "none of its rows is as --where asks");
    read_numbers(csv_.where.file, cells_, launches_);
    for (ProfiledLaunch& launch : launches_) {
      for (auto& [name, samples] : launch.samples) {
        std::ranges::stable_sort(samples, {}, &PmSample::nanoseconds);
        if (std::ranges::adjacent_find(samples, {}, &PmSample::nanoseconds) != samples.end()) {
          throw InputError(Location{csv_.where.file},
                           name + " has two samples at one time; a column \"ID\" must tell launches apart");
        }
      }
    }
    return std::move(launches_);
  }

  /// A row with no time holds a figure of the whole launch.
  std::vector<ProfiledLaunch> read_samples(std::size_t kernel, const Conditions& where) {
    const std::size_t metric = column("metric"), time = column("ns"), value = column("value");
    while (const std::optional<std::string_view> line = csv_.next_line()) {
      row_ = csv_.record_from(*line);
      if (join(row_, "").empty() || lowercase(field(metric)) == "metric" || !is_wanted(where)) continue;
      if (row_.size() <= std::max({metric, time, value}) || field(value).empty())
        throw InputError(csv_.where, "this row has no value; the file may be cut off");
      const std::size_t launch = launch_called(field(column("id")), field(kernel));
      const std::string label = lowercase(field(metric)), sampled = sampled_name_of(label);
      if (field(time).empty()) {
        add_cell(launch, label, "", field(value));
      } else if (is_source(launch, sampled.empty() ? label : sampled, label)) {
        add_sample(launch, sampled.empty() ? label : sampled, field(time), field(value), 1);
      }
    }
    return finish(where);
  }

  std::size_t launch_called(const std::string& id, const std::string& kernel) {
    const std::size_t launch = by_id_.try_emplace(id, launches_.size()).first->second;
    if (launch == launches_.size()) {
      launches_.push_back({.kernel = kernel,
                           .grid = grid_of(field(std::min(column("grid size"), column("grid")))),
                           .block = grid_of(field(column("block size")))});
    }
    return launch;
  }

  /// One metric may be sampled under two labels, in different passes. The first is used.
  bool is_source(std::size_t launch, const std::string& metric, const std::string& label) {
    return sources_.try_emplace({launch, metric}, label).first->second == label;
  }

  std::size_t column(std::string_view name) const {
    const auto found = std::find(names_.begin(), names_.end(), name);
    return found == names_.end() ? no_column : static_cast<std::size_t>(found - names_.begin());
  }
  std::string field(std::size_t index) const { return index < row_.size() ? row_[index] : ""; }

  void read_row(const std::string& kernel, const std::vector<std::string>& units) {
    const std::size_t value = column("metric value");
    if (row_.size() < (value != no_column ? value + 1 : names_.size()))
      throw InputError(csv_.where, "this row has too few columns; the file may be cut off");
    if (value != no_column && column("id") == no_column)
      throw InputError(Location{csv_.where.file}, "it has no column \"ID\" to tell launches apart");
    const std::string id = value != no_column ? field(column("id")) : std::to_string(launches_.size());
    const std::size_t launch = launch_called(id, kernel);
    if (value != no_column)
      return add_cell(launch, lowercase(field(column("metric name"))), field(column("metric unit")), field(value));
    for (std::size_t index = 0; index < names_.size(); ++index) {
      // The profiler's window exports "name [unit]".
      const std::string& name = names_[index];
      const std::size_t bracket = name.find(" [");
      add_cell(launch, name.substr(0, bracket),
               bracket == std::string::npos ? units[index] : name.substr(bracket + 2, name.size() - bracket - 3),
               row_[index]);
    }
  }

  void add_cell(std::size_t launch, const std::string& label, const std::string& unit, std::string text) {
    if (label == "device__attribute_display_name") launches_[launch].device = text;
    if (const std::string sampled = sampled_name_of(label); !sampled.empty()) {
      if (is_source(launch, sampled, label)) add_instances(launch, sampled, scale_of(sampled, unit), text);
      return;
    }
    const std::string attribute = attribute_of(label), metric = attribute.empty() ? profiler_name_of(label) : attribute;
    if (metric.empty() || text.empty()) return;
    if (std::isdigit(static_cast<unsigned char>(text[0])) == 0) {
      if (!is_count(metric) || means_no_value(lowercase(text))) return;
      throw InputError(csv_.where, "the value of " + metric + " is not a number");
    }
    // A value may be followed, in brackets, by those of each SM or slice.
    text.erase(std::min(text.find_first_of("({"), text.size()));
    cells_.push_back({launch, metric, digits_of(std::move(text)), scale_of(metric, unit), csv_.where.line,
                      attribute.empty() ? Cell::Kind::Metric : Cell::Kind::Attribute});
  }

  /// `text` is like "7.5 (1000 (+0): 2.5; 2000 (+1000): 5)". Without `--print-metric-instances details` it has no
  /// times.
  void add_instances(std::size_t launch, const std::string& metric, double scale, std::string_view text) {
    launches_[launch].samples[metric];
    if (text.find(':') == no_column || text.find('(') == no_column) return;
    if (!text.ends_with(')')) throw InputError(csv_.where, "the samples of " + metric + " are cut off");
    text.remove_suffix(1);
    for (text.remove_prefix(text.find('(') + 1); !text.empty();) {
      const std::string_view instance = text.substr(0, text.find(';'));
      text.remove_prefix(std::min(instance.size() + 1, text.size()));
      add_sample(launch, metric, instance.substr(0, instance.find_first_of("(:")),
                 trim(instance.substr(instance.find(':') + 1)), scale);
    }
  }

  void add_sample(std::size_t launch, const std::string& metric, std::string_view time, std::string_view value,
                  double scale) {
    const std::string digits = without_marks(digits_of(std::string{time}));
    std::int64_t nanoseconds = -1;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, nanoseconds).ptr != end || nanoseconds < 0)
      throw InputError(csv_.where, "the time of a sample of " + metric + " is not a whole number of nanoseconds");
    if (means_no_value(lowercase(value))) return;
    cells_.push_back(
        {launch, metric, digits_of(std::string{value}), scale, csv_.where.line, Cell::Kind::Sample, nanoseconds});
  }

  CsvReader csv_;
  std::vector<std::string> names_;
  std::vector<std::string> row_;
  std::map<std::string, std::size_t> by_id_;
  std::vector<ProfiledLaunch> launches_;
  std::map<std::pair<std::size_t, std::string>, std::string> sources_;
  std::vector<Cell> cells_;
};

}  // namespace

std::vector<ProfiledLaunch> read_profile(const std::string& path, const std::map<std::string, std::string>& where) {
  const std::string text = read_text_file(path, largest_profile);
  return ProfileReader{path, text}.read(where);
}

}  // namespace warpsight::log
