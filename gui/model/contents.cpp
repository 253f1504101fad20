#include "gui/model/contents.h"

#include <algorithm>
#include <map>

#include "logformat/analysis/diff.h"

namespace warpsight::gui {
namespace {

constexpr std::size_t max_lanes = 10;

std::vector<Lane> pack_lanes(const log::Catalog& catalog) {
  constexpr std::uint32_t children = log::none;
  std::map<std::uint32_t, std::vector<Bar>> by_stream;
  for (std::uint32_t index = 0; index < catalog.kernels.size(); ++index) {
    const log::LaunchRecord& kernel = catalog.kernels[index];
    by_stream[kernel.parent == log::none ? kernel.stream : children].push_back(
        {{kernel.start_cycle, kernel.end.end_cycle}, Bar::Of::Launch, index});
  }
  for (std::uint32_t index = 0; index < catalog.copies.size(); ++index) {
    const log::CopyInfo& copy = catalog.copies[index];
    by_stream[copy.stream].push_back({{copy.start_cycle, copy.end_cycle}, Bar::Of::Copy, index});
  }

  const auto earlier = [](const Bar& a, const Bar& b) { return a.range.from < b.range.from; };
  std::vector<Lane> lanes;
  for (auto& [stream, bars] : by_stream) {
    std::stable_sort(bars.begin(), bars.end(), earlier);
    const std::size_t first = lanes.size();
    for (const Bar& bar : bars) {
      std::size_t lane = first;
      while (lane < lanes.size() && lanes[lane].bars.back().range.to > bar.range.from) ++lane;
      if (lane >= max_lanes) {
        lane = max_lanes - 1;
        lanes[lane].label = "rest";
      } else if (lane == lanes.size()) {
        lanes.push_back({stream == children ? "child" : QString{"s%1"}.arg(stream), {}});
      }
      lanes[lane].bars.push_back(bar);
    }
  }
  if (!lanes.empty()) std::stable_sort(lanes.back().bars.begin(), lanes.back().bars.end(), earlier);
  return lanes;
}

/// Operators lie in the last lane, however deep they are, and so just above their kernels.
std::vector<Lane> nest_ranges(const log::Catalog& catalog, const std::vector<log::RangeSpan>& spans) {
  std::vector<Lane> lanes;
  Lane operators{"operator", {}};
  for (const log::RangeInfo& call : catalog.ranges) {
    const Bar bar{spans[call.id].cycles, Bar::Of::NamedRange, call.id};
    if (bar.range.cycles() == 0) continue;
    if (call.kind == RangeKind::Operator) {
      operators.bars.push_back(bar);
    } else if (call.depth < max_lanes) {
      lanes.resize(std::max<std::size_t>(lanes.size(), call.depth + 1));
      lanes[call.depth].bars.push_back(bar);
    }
  }
  lanes.push_back(std::move(operators));
  std::erase_if(lanes, [](const Lane& lane) { return lane.bars.empty(); });
  for (Lane& lane : lanes) std::ranges::stable_sort(lane.bars, {}, [](const Bar& bar) { return bar.range.from; });
  return lanes;
}

std::vector<std::uint32_t> colours_of_ranges(const log::Catalog& catalog) {
  std::map<std::string_view, std::uint32_t> by_name;
  std::vector<std::uint32_t> colours;
  for (const log::RangeInfo& call : catalog.ranges) {
    // The layers of a deep model repeat, and so should their colours.
    const std::string& likeness = call.kind == RangeKind::Layer && !call.detail.empty() ? call.detail : call.name;
    colours.push_back(by_name.try_emplace(likeness, by_name.size()).first->second);
  }
  return colours;
}

}  // namespace

Contents::Contents(const log::Reader& reader)
    : catalog(reader.catalog()),
      layout(reader.layout()),
      folds(std::make_shared<Folds>(catalog)),
      estimated(catalog, log::Timing::Estimated),
      lanes(pack_lanes(catalog)),
      range_spans(log::range_spans(catalog)),
      range_colours(colours_of_ranges(catalog)),
      range_lanes(nest_ranges(catalog, range_spans)) {
  const std::vector<log::KernelSide> kernels = log::kernels_of(catalog);
  names = distinct_names(kernels);
  colours.resize(catalog.kernels.size());
  for (std::uint32_t colour = 0; colour < kernels.size(); ++colour) {
    for (const std::uint32_t id : kernels[colour].launches) colours[index_of(*catalog.kernel(id))] = colour;
  }
}

QString Contents::marked_name_of(std::size_t kernel) const {
  return marked(name_of(kernel), text_of(catalog.mark_of(catalog.kernels[kernel])));
}

QString Contents::marked_name_of(const log::RangeInfo& call) const {
  return marked(text_of(call.name), text_of(range_spans[call.id].mark()));
}

std::vector<QString> distinct_names(const std::vector<log::KernelSide>& kernels) {
  std::vector<QString> names;
  std::map<std::string_view, int> namesakes;
  for (const log::KernelSide& kernel : kernels) {
    const int nth = ++namesakes[kernel.short_name];
    names.push_back(text_of(kernel.short_name) + (nth > 1 ? " #" + QString::number(nth) : ""));
  }
  return names;
}

QString Contents::chip_name() const {
  const log::ChipInfo& chip = catalog.run.chip;
  return text_of(chip.name) + QString{", %1 SMs"}.arg(chip.sms);
}

const log::MetricInfo* Contents::find_counter(std::string_view name) const {
  const std::uint32_t index = layout.find_metric(name);
  return index == log::none ? nullptr : &layout.schema().metrics[index];
}

std::vector<std::pair<QString, QString>> settings_of(const log::Catalog& catalog) {
  std::vector<std::pair<QString, QString>> settings;
  for (const auto& [key, value] : log::settings_of(catalog.run.configuration)) {
    settings.emplace_back(text_of(key), text_of(value));
  }
  return settings;
}

std::pair<std::string, std::uint32_t> source_of(const Contents& contents, std::uint32_t kernel, std::uint32_t index) {
  const log::ProgramInfo* program = contents.catalog.program_of(kernel);
  if (program == nullptr || index >= program->instructions.size()) return {};
  const log::SourcePoint point = program->instructions[index].shown;
  return {program->file_of(point), point.line};
}

double middle_of_work(const log::LaunchRecord& kernel) {
  return double(std::max(kernel.start_cycle, kernel.end.first_block_cycle) + kernel.end.end_cycle) / 2;
}

log::Range launches_span(const log::Catalog& catalog) {
  log::Range span{catalog.kernels.empty() ? 0 : catalog.cycles, catalog.kernels.empty() ? catalog.cycles : 0};
  for (const log::LaunchRecord& kernel : catalog.kernels) {
    span = {std::min(span.from, kernel.start_cycle), std::max(span.to, kernel.end.end_cycle)};
  }
  return span;
}

QString copy_name(const log::CopyInfo& copy) {
  switch (copy.direction) {
    case log::CopyInfo::Direction::ToDevice: return "Copy to device";
    case log::CopyInfo::Direction::ToHost: return "Copy to host";
    case log::CopyInfo::Direction::WithinDevice: return "Copy within device";
    case log::CopyInfo::Direction::Fill: return "Fill";
    case log::CopyInfo::Direction::PrefetchToDevice: return "Prefetch to device";
    case log::CopyInfo::Direction::PrefetchToHost: return "Prefetch to host";
  }
  return "Copy";
}

}  // namespace warpsight::gui
