#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include "logformat/profile/correlate.h"
#include "logformat/profile/csv.h"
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

/// Finds the header, and returns its names in lower case. The program's own output may come first, and hold anything.
std::vector<std::string> read_header(CsvReader& csv) {
  while (const std::optional<std::string_view> line = csv.next_line()) {
    if (line->size() > CsvReader::longest_record) continue;
    for (const char separator : {',', ';', '\t'}) {
      csv.separator = separator;
      std::vector<std::string> names = csv.fields_of(lowercase(*line));
      if (names.size() > 1 && std::ranges::any_of(names, is_kernel_column)) return names;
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

struct Cell {
  std::size_t launch = 0;
  std::string metric;
  std::string digits;  ///< Without the blanks and apostrophes that some locales group digits by.
  double scale = 1;
  std::uint32_t line = 0;
};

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
    launches[cell.launch].metrics[cell.metric] = value * cell.scale;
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
    std::vector<std::string> units(names_.size());
    while (const std::optional<std::string_view> line = csv_.next_line()) {
      if (line->starts_with("==")) continue;  // A message from the profiler.
      row_ = csv_.record_from(*line);
      if (field(kernel).empty()) {  // In the raw layout, the first such row holds the units.
        if (launches_.empty() && row_.size() == names_.size() && !join(row_, "").empty()) units = row_;
        continue;
      }
      if (lowercase(field(kernel)) == names_[kernel]) continue;
      if (!std::all_of(where.begin(), where.end(),
                       [&](const auto& wanted) { return field(column(lowercase(wanted.first))) == wanted.second; }))
        continue;
      read_row(field(kernel), units);
    }
    if (launches_.empty())
      throw InputError(Location{csv_.where.file},
                       where.empty() ? "it has no launches" : "none of its rows is as --where asks");
    read_numbers(csv_.where.file, cells_, launches_);
    return std::move(launches_);
  }

 private:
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
    const std::size_t launch = by_id_.try_emplace(id, launches_.size()).first->second;
    if (launch == launches_.size())
      launches_.push_back({kernel, grid_of(field(std::min(column("grid size"), column("grid"))))});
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
    const std::string metric = profiler_name_of(label);
    if (metric.empty() || text.empty()) return;
    if (std::isdigit(static_cast<unsigned char>(text[0])) == 0) {
      if (!is_count(metric) || means_no_value(lowercase(text))) return;
      throw InputError(csv_.where, "the value of " + metric + " is not a number");
    }
    // A value may be followed, in brackets, by those of each SM or slice.
    text.erase(std::min(text.find_first_of("({"), text.size()));
    std::erase_if(
        text, [](unsigned char letter) { return letter == ' ' || letter == '\'' || letter == '%' || letter >= 0x80; });
    cells_.push_back({launch, metric, std::move(text), scale_of(metric, unit), csv_.where.line});
  }

  CsvReader csv_;
  std::vector<std::string> names_;
  std::vector<std::string> row_;
  std::map<std::string, std::size_t> by_id_;
  std::vector<ProfiledLaunch> launches_;
  std::vector<Cell> cells_;
};

}  // namespace

std::vector<ProfiledLaunch> read_profile(const std::string& path, const std::map<std::string, std::string>& where) {
  const std::string text = read_text_file(path, largest_profile);
  return ProfileReader{path, text}.read(where);
}

}  // namespace warpsight::log
