#include "logformat/store/share.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "logformat/schema/program_counters.h"
#include "logformat/store/budget.h"
#include "logformat/store/copy.h"
#include "logformat/store/writer.h"
#include "support/draft.h"

namespace warpsight::log {
namespace {

/// nvcc puts the source file's name into the names of what is private to that file.
std::string without_file_names(std::string name) {
  const auto in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  for (const char* mark : {"_GLOBAL__N_", "_INTERNAL_", "__nv_static_"}) {
    for (std::size_t at = 0; (at = name.find(mark)) != std::string::npos;) {
      const auto start = name.begin() + static_cast<std::ptrdiff_t>(at);
      name.replace(start, std::find_if_not(start, name.end(), in_word), "private");
    }
  }
  return name;
}

/// Numbers files, and keeps the endings by which views tell PTX and source apart.
class FileNumbers {
 public:
  std::string name_for(const std::string& path) {
    // A trace's listing is named after its kernel.
    if (path.empty() || path.ends_with(program_counter_suffix)) return without_file_names(path);
    constexpr std::string_view kept[] = {".ptx", ".cu", ".cuh", ".h", ".py"};
    const std::string ending = std::filesystem::path{path}.extension();
    const std::string name = fmt::format("file{}{}", names_.size() + 1, std::ranges::count(kept, ending) ? ending : "");
    return names_.try_emplace(path, name).first->second;
  }

 private:
  std::map<std::string, std::string> names_;
};

Catalog for_sharing(Catalog catalog) {
  catalog.run.target = "shared log";
  catalog.run.host = {.build = catalog.run.host.build, .threads = catalog.run.host.threads};
  catalog.sources.clear();
  FileNumbers files;
  for (ProgramInfo& program : catalog.programs) {
    for (std::string& file : program.files) file = files.name_for(file);
  }
  for (LaunchRecord& kernel : catalog.kernels) {
    kernel.name = without_file_names(kernel.name);
    if (without_file_names(kernel.mangled_name) != kernel.mangled_name) kernel.mangled_name = kernel.name;
  }
  std::map<std::string, std::size_t> range_numbers;
  for (RangeInfo& range : catalog.ranges) {
    range.file = files.name_for(range.file);
    // An operator's name is kept, as a kernel's is. The others tell of the program's design.
    const std::size_t number = range_numbers.try_emplace(range.name, range_numbers.size() + 1).first->second;
    if (range.kind == RangeKind::Operator) {
      range.name = without_file_names(range.name);
      continue;
    }
    range.name = fmt::format("{} {}", range.kind == RangeKind::Layer ? "layer" : "range", number);
    range.detail.clear();
  }
  for (BufferInfo& buffer : catalog.buffers) buffer.name = fmt::format("buffer {}", buffer.id);
  for (Message& message : catalog.messages) {
    message.file = files.name_for(message.file);
    for (ReportedAccess& access : message.accesses) {
      access.file = files.name_for(access.file);
      access.what = "an access";
    }
    if (message.is_report()) {
      message.title = "a report of " + message.check;
      message.remedy = "see the original log";
    }
    message.buffer.clear();
    // Any other may quote a path, a buffer or a line of code.
    if (!message.text.starts_with(budget_is_spent)) message.text = "Its text was left out of this copy for sharing.";
  }
  return catalog;
}

}  // namespace

void write_for_sharing(const std::string& path, const std::string& output) try {
  LocalSource log{path};
  check_replaceable(output, {path});
  Draft copy{output};
  copy_log(log, for_sharing(log.catalog()), path, copy.path());
  check_replaceable(output, {path});
  copy.publish();
} catch (const StoreError& error) {
  throw damaged_log(path, error);
}

}  // namespace warpsight::log
