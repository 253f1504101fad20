#include "logformat/import/import.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "logformat/import/listing.h"
#include "logformat/import/scan.h"
#include "support/demangle.h"
#include "support/draft.h"
#include "support/error.h"

namespace warpsight::log {
namespace {

using Shape = KeyMeaning::Shape;
using Span = KeyMeaning::Span;

/// One of our metrics, as the sum of keys that mean the same.
struct Equivalent {
  const char* name;
  const char* unit;
  const char* description;
  std::vector<std::string_view> keys;
};

const std::vector<Equivalent> equivalents{
    {"sm.warp_instructions", "instructions", "PTX instructions issued, each by a whole warp", {"shaderwarpinsncount"}},
    {"sm.thread_instructions",
     "instructions",
     "Active lanes of those, known only for the whole chip",
     {"globalinsncount", "globaltotinsncount"}},
    {"sm.blocks_completed", "blocks", "Blocks that finished, known only for the whole chip", {"ctas_completed"}},
    {"l2.read_sectors", "sectors", "L2 reads, without hits on a pending fill", {"ltworeadhit", "ltworeadmiss"}},
    {"l2.read_hits", "sectors", "L2 reads that hit, without those on a pending fill", {"ltworeadhit"}},
    {"l2.write_sectors", "sectors", "L2 writes, without hits on a pending fill", {"ltwowritehit", "ltwowritemiss"}},
    {"dram.activates", "commands", "Rows opened", {"dramnact"}},
};

/// What a cumulative counter gained. Most are 32 bits wide and wrap.
std::uint64_t gain(std::uint64_t before, std::uint64_t now) {
  constexpr std::uint64_t wrap = std::uint64_t{1} << 32;
  if (now >= before) return now - before;
  return before < wrap && before - now > wrap / 2 ? now + wrap - before : now;
}

/// Users' keys come with no layout: one that takes several lines of 2 or 3 numbers is by channel, or by bank too.
std::uint32_t index_numbers(const ScannedKey& key) {
  const bool indexed = key.meaning->shape == Shape::Unknown && key.rows > 1 && (key.columns == 2 || key.columns == 3) &&
                       key.greatest_index[0] < key.rows && (key.columns == 2 || key.greatest_index[1] < key.rows);
  return indexed ? key.columns - 1 : 0;
}

Span span_of(const ScannedKey& key) { return key.has_fractions ? Span::Level : key.meaning->span; }

MetricInfo metric_of(const ScannedKey& key, std::uint32_t sms) {
  MetricInfo metric{key.name, key.meaning->unit, key.meaning->description, "", domains::chip, std::max(key.rows, 1U)};
  std::uint64_t columns = key.columns;
  const Shape shape = key.meaning->shape;
  if (shape == Shape::PerSm || shape == Shape::LinesOfSm) {
    metric.domain = domains::sm;
    metric.by_instruction = shape == Shape::LinesOfSm;
    columns = 1;
  } else if (shape == Shape::PerChannel || shape == Shape::PerBank) {
    metric.domain = domains::dram_channel;
  } else if (index_numbers(key) > 0) {
    metric.domain = domains::dram_channel;
    metric.units = static_cast<std::uint32_t>(key.greatest_index[0] + 1);
    columns = index_numbers(key) == 2 ? key.greatest_index[1] + 1 : 1;
  } else if (shape == Shape::Unknown && key.rows == 1 && key.columns == sms && sms > 1) {
    metric.domain = domains::sm;
    metric.units = sms;
    columns = 1;
  } else if (key.rows > 1) {
    metric.domain = Domain{"row"};
  }
  std::istringstream names{std::string{key.meaning->categories}};
  for (std::uint64_t column = 0; columns > 1 && column < columns; ++column) {
    if (!(names >> metric.categories.emplace_back())) metric.categories.back() = std::to_string(column);
  }
  if (span_of(key) == Span::Level) {
    if (shape == Shape::Unknown) metric.description = "A key that Warpsight does not know";
    metric.unit += " x cycles";
    metric.description += ". Stored times the sample's cycles, so its rate is GPGPU-Sim's value";
  }
  return metric;
}

class Importer {
 public:
  explicit Importer(const std::string& path)
      : scan_(path),
        listing_(std::filesystem::absolute(path).parent_path(), scan_.warnings),
        cycle_key_(find_key("globalcyclecount")) {
    run_.target = std::filesystem::path{path}.filename().string();
    run_.chip.name = "GPGPU-Sim";
    for (const ScannedKey& key : scan_.keys) {
      const Shape shape = key.meaning->shape;
      if (shape == Shape::PerSm || shape == Shape::LinesOfSm) run_.chip.sms = std::max(run_.chip.sms, key.rows);
      if (shape == Shape::PerChannel) run_.chip.dram_channels = std::max(run_.chip.dram_channels, key.rows);
    }
    try {
      layout_ = Layout{make_schema()};
    } catch (const std::invalid_argument& error) {
      throw InputError(Location{path}, error.what());
    }
    last_.resize(layout_.values());
  }

  std::vector<std::string> write(const std::string& path) {
    Writer writer{path, run_, layout_.schema(), {.host_seconds = 0}};
    SparseRow numbers;
    for (bool more = scan_.next(numbers); more;) {
      Sample sample = convert(numbers);
      more = scan_.next(numbers);
      const bool kernel_ends = !more || cycle_in(numbers) <= kernel_cycle_;
      if (kernel_ends) end_kernel(writer, sample, !more);
      count_for_kernel(sample);
      writer.record(sample);
      if (kernel_ends) kernel_ = {.id = kernel_.id + 1, .start_cycle = sample.end_cycle};
      if (kernel_ends) kernel_cycle_ = 0;
    }
    listing_.write_to(writer);
    writer.add_message({.text = "Imported from GPGPU-Sim, which logs nothing after a kernel's last whole sample, and "
                                "no clock, stall reasons, blocks or buffers."});
    for (const std::string& warning : scan_.warnings) writer.add_message({Message::Kind::Warning, 0, warning});
    writer.finish(kernel_.start_cycle, Status::Finished);
    return scan_.warnings;
  }

 private:
  std::uint32_t find_key(std::string_view name) const {
    for (std::uint32_t key = 0; key < scan_.keys.size(); ++key) {
      if (scan_.keys[key].meaning->name == name) return key;
    }
    return none;
  }

  /// Each key is the metric of its own number. Our equivalents follow, and then the totals by line.
  Schema make_schema() {
    Schema schema;
    for (const ScannedKey& key : scan_.keys) schema.metrics.push_back(metric_of(key, run_.chip.sms));
    const auto has = [&](std::string_view name) {
      return std::any_of(schema.metrics.begin(), schema.metrics.end(),
                         [&](const MetricInfo& metric) { return metric.name == name; });
    };
    for (const Equivalent& ours : equivalents) {
      std::vector<std::uint32_t> keys;
      for (const std::string_view name : ours.keys) keys.push_back(find_key(name));
      if (std::count(keys.begin(), keys.end(), none) > 0 || has(ours.name)) continue;
      const MetricInfo first = schema.metrics[keys[0]];
      const auto fits = [&](std::uint32_t key) {
        return schema.metrics[key].units == first.units && schema.metrics[key].categories.empty();
      };
      if (!std::all_of(keys.begin(), keys.end(), fits)) continue;
      schema.metrics.push_back({ours.name, ours.unit, ours.description, "", first.domain, first.units});
      sums_.push_back(keys);
    }
    first_total_ = static_cast<std::uint32_t>(schema.metrics.size());
    for (const std::string& name : listing_.total_names) {
      std::string unique = "inst_stats." + name;
      while (has(unique)) unique += '_';
      schema.metrics.push_back(
          {unique,
           "counts",
           "A total of gpgpu_inst_stats.txt, booked in the last sample of its kernel's first launch",
           "",
           domains::chip,
           1,
           {},
           true});
    }
    if (has("sm.warp_instructions"))
      schema.ratios.push_back({"sm.ipc",
                               "instructions / cycle",
                               "Warp instructions a cycle, in each SM",
                               {"sm.warp_instructions"},
                               {},
                               1,
                               true});
    if (has("l2.read_sectors"))
      schema.ratios.push_back(
          {"l2.hit_rate", "share", "Share of L2 reads that hit", {"l2.read_hits"}, {"l2.read_sectors"}, 1, false, 1});
    return schema;
  }

  std::uint64_t cycle_in(const SparseRow& numbers) const {
    const auto found = std::find_if(numbers.rbegin(), numbers.rend(),
                                    [&](const SparseCount& number) { return number.kernel == cycle_key_; });
    return found->value >> 1;
  }

  std::span<std::uint64_t> values_of(std::uint32_t metric, Counts& values) const {
    return {&values[layout_.place(metric).first_value], layout_.place(metric).values()};
  }

  /// Puts each number in its place, as written, and notes which keys the sample has.
  void place_numbers(const SparseRow& numbers, std::uint64_t cycles, Sample& sample, std::vector<bool>& present) {
    std::map<std::uint32_t, std::uint64_t> weights;
    std::uint64_t index[2] = {};
    const SparseCount* previous = nullptr;
    for (const SparseCount& number : numbers) {
      present[number.kernel] = true;
      if (number.value == 0) continue;
      const ScannedKey& key = scan_.keys[number.kernel];
      const Layout::Place& place = layout_.place(number.kernel);
      std::size_t at = std::size_t{number.subject} * place.columns + number.column;
      if (key.meaning->shape == Shape::LinesOfSm) {
        at = number.subject;
        weights[number.column] += number.value >> 1;
      } else if (const std::uint32_t indices = index_numbers(key); indices > 0) {
        if (previous == nullptr || previous->kernel != number.kernel || previous->subject != number.subject)
          index[0] = index[1] = 0;
        previous = &number;
        if (number.column < indices) {
          index[number.column] = number.value >> 1;
          continue;
        }
        at = index[0] * place.columns + index[1];
      }
      const bool level = span_of(key) == Span::Level;
      sample.values[place.first_value + at] +=
          level ? static_cast<std::uint64_t>(std::llround(scanned_value(number.value) * static_cast<double>(cycles)))
                : number.value >> 1;
    }
    for (const auto& [line, weight] : weights) {
      sample.instructions.push_back(
          {kernel_.id, listing_.instruction_at(line), layout_.place(find_key("cflog")).first_column, weight});
      line_weights_[line] += weight;
    }
  }

  Sample convert(const SparseRow& numbers) {
    const std::uint64_t cycle = cycle_in(numbers);
    Sample sample{kernel_.start_cycle + cycle, Counts(layout_.values())};
    std::vector<bool> present(scan_.keys.size());
    place_numbers(numbers, cycle - kernel_cycle_, sample, present);

    // The two instruction counts hand over at a kernel's start, so only their sum runs on smoothly.
    const std::uint32_t thread_metric = layout_.find_metric("sm.thread_instructions");
    for (std::uint32_t sum = 0; sum < sums_.size(); ++sum) {
      if (scan_.keys.size() + sum != thread_metric) continue;
      std::uint64_t total = 0;
      for (const std::uint32_t key : sums_[sum]) total += values_of(key, sample.values)[0];
      if (total > threads_) values_of(thread_metric, sample.values)[0] = total - std::exchange(threads_, total);
    }
    for (std::uint32_t key = 0; key < scan_.keys.size(); ++key) {
      const Span span = span_of(scan_.keys[key]);
      if (!present[key] || (span != Span::Run && span != Span::Kernel)) continue;
      std::uint64_t* last = values_of(key, last_).data();
      const bool restarts = span == Span::Kernel && kernel_cycle_ == 0;
      for (std::uint64_t& value : values_of(key, sample.values)) {
        const std::uint64_t before = std::exchange(*last++, value);
        if (!restarts) value = gain(before, value);
      }
    }
    for (std::uint32_t sum = 0; sum < sums_.size(); ++sum) {
      const auto metric = static_cast<std::uint32_t>(scan_.keys.size() + sum);
      if (metric == thread_metric) continue;
      for (const std::uint32_t key : sums_[sum])
        add_counts(values_of(metric, sample.values), values_of(key, sample.values));
    }
    kernel_cycle_ = cycle;
    return sample;
  }

  /// Its name is that of the PTX entry in which its threads were seen most.
  void end_kernel(Writer& writer, Sample& sample, bool is_last) {
    std::map<std::string, std::uint64_t> weights;
    for (const auto& [line, weight] : std::exchange(line_weights_, {})) weights[listing_.entry_at(line)] += weight;
    weights.erase("");
    const auto most = std::max_element(weights.begin(), weights.end(),
                                       [](const auto& a, const auto& b) { return a.second < b.second; });
    kernel_.mangled_name = most == weights.end() ? "" : most->first;
    kernel_.name = most == weights.end() ? "kernel_" + std::to_string(kernel_.id) : demangle(most->first);
    kernel_.program = 0;
    writer.start_kernel(kernel_);
    writer.end_kernel({kernel_.id, kernel_.start_cycle, sample.end_cycle});

    std::erase_if(listing_.totals, [&](const PtxListing::LineTotals& line) {
      if (!is_last && (line.entry.empty() || line.entry != kernel_.mangled_name)) return false;
      for (std::uint32_t column = 0; column < line.values.size(); ++column) {
        if (line.values[column] == 0) continue;
        values_of(first_total_ + column, sample.values)[0] += line.values[column];
        sample.instructions.push_back(
            {kernel_.id, line.instruction, layout_.place(first_total_ + column).first_column, line.values[column]});
      }
      return true;
    });
  }

  void count_for_kernel(Sample& sample) const {
    std::sort(sample.instructions.begin(), sample.instructions.end(), comes_before);
    Counts columns(layout_.columns());
    for (std::uint32_t metric = 0; metric < layout_.metrics(); ++metric) {
      const Layout::Place& place = layout_.place(metric);
      for (std::uint32_t unit = 0; unit < place.units; ++unit) {
        add_counts({&columns[place.first_column], place.columns},
                   values_of(metric, sample.values).subspan(std::size_t{unit} * place.columns));
      }
    }
    sample.kernels.push_back({kernel_.id, 0, std::move(columns)});
  }

  ScannedLog scan_;
  PtxListing listing_;
  std::uint32_t cycle_key_;
  RunInfo run_;
  Layout layout_;
  std::vector<std::vector<std::uint32_t>> sums_;  ///< The keys of each equivalent.
  std::uint32_t first_total_ = 0;

  KernelInfo kernel_;
  std::uint64_t kernel_cycle_ = 0;
  std::map<std::uint32_t, std::uint64_t> line_weights_;
  Counts last_;  ///< Of cumulative keys.
  std::uint64_t threads_ = 0;
};

}  // namespace

std::vector<std::string> import_aerialvision(const std::string& path, const std::string& log_path) {
  check_replaceable(log_path);
  Draft draft{log_path};
  Importer importer{path};
  std::vector<std::string> warnings = importer.write(draft.path());
  check_replaceable(log_path);
  draft.publish();
  return warnings;
}

}  // namespace warpsight::log
