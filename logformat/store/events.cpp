#include "logformat/store/events.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "logformat/store/first_release.h"
#include "logformat/store/format.h"
#include "logformat/store/packing.h"

#define STORED_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

template <>
struct nlohmann::adl_serializer<warpsight::Domain> {
  static void to_json(json& text, warpsight::Domain domain) { text = domain.name; }
  static void from_json(const json& text, warpsight::Domain& domain) {
    domain = warpsight::Domain::named(text.get<std::string>());
  }
};

namespace warpsight::log {

using Json = nlohmann::json;

// These names are the file format.
STORED_FIELDS(MetricInfo, name, unit, description, profiler_name, domain, units, categories, by_instruction, by_buffer,
              scale, mark)
STORED_FIELDS(RatioInfo, name, unit, description, numerator, denominator, scale, per_unit, peak, over_time)
STORED_FIELDS(AddressPlane, name, title, description, is_level)
STORED_FIELDS(MemoryFigure, label, formula, unit)
STORED_FIELDS(MemoryPart, name, description, column, first_row, rows, figures)
STORED_FIELDS(MemoryLink, from, to, name, description, bytes, peak_bytes_per_cycle, of_copies)
STORED_FIELDS(Schema, metrics, ratios, address_planes, memory_parts, memory_links)
STORED_FIELDS(BreakInfo, condition, warning)
STORED_FIELDS(SteeringInfo, breaks, pause_reason)
STORED_FIELDS(FlopUnit, name, flops, interval)
STORED_FIELDS(ChipInfo, name, core_hz, sms, clusters, sm_cluster, schedulers_per_sm, warps_per_sm, l2_slices,
              l2_partitions, l2_bytes, dram_channels, dram_peak_bytes_per_second, peak_flops_per_cycle,
              peak_tensor_flops_per_cycle, flop_units)
STORED_FIELDS(HostInfo, command, directory, build, name, threads)
STORED_FIELDS(PluginInfo, name, hash)
STORED_FIELDS(RunInfo, target, chip, configuration, host, plugins, estimating)
STORED_FIELDS(SourceInfo, path, offset, size)
STORED_FIELDS(BatchInfo, first_cycle, last_cycle, offset, size)
STORED_FIELDS(KernelInfo, id, name, mangled_name, stream, parent, program, start_cycle, grid, block, registers,
              local_bytes, shared_bytes, blocks_per_sm, occupancy_limit, timed, counted_with,
              peak_tensor_flops_per_cycle, range, group, unlikeness)
STORED_FIELDS(RangeInfo, id, parent, kind, name, detail, file, line, resumed)
STORED_FIELDS(KernelEnd, id, first_block_cycle, end_cycle, active_cycles, shared_carveout_bytes, ending)
STORED_FIELDS(CopyInfo, stream, direction, bytes, start_cycle, end_cycle, range)
STORED_FIELDS(ClockChange, cycle, steady_cycle, slowness)
STORED_FIELDS(BufferInfo, id, name, address, bytes, incidental)
STORED_FIELDS(ReportedAccess, what, file, line, kernel, block, thread)
STORED_FIELDS(Message, kind, cycle, text, kernel, file, line, check, title, buffer, remedy, accesses, report, count)

namespace {

std::string line_of(const char* event, Json fields) {
  fields["event"] = event;
  return fields.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

ProgramInfo read_program(const Json& event) {
  ProgramInfo program;
  event.at("files").get_to(program.files);
  const Json& opcodes = event.at("opcodes");
  for (std::size_t index = 0; index < opcodes.size(); ++index) {
    const auto numbers = event.at("points").at(index).get<std::vector<std::uint32_t>>();
    std::vector<SourcePoint> points;
    for (std::size_t at = 0; at + 1 < numbers.size(); at += 2) points.push_back({numbers[at], numbers[at + 1]});
    if (points.size() < 2) throw StoreError("an instruction has no line");
    program.instructions.push_back(
        {opcodes.at(index).get<std::string>(), points[0], points[1], {points.begin() + 2, points.end()}});
  }
  return program;
}

void note_stream(Catalog& catalog, std::uint32_t id) {
  const auto place = std::lower_bound(catalog.streams.begin(), catalog.streams.end(), id);
  if (place == catalog.streams.end() || *place != id) catalog.streams.insert(place, id);
}

template <class T>
T& find_or_add(std::vector<T>& sorted, std::uint32_t id) {
  const auto place = std::partition_point(sorted.begin(), sorted.end(), [id](const T& item) { return item.id < id; });
  return place != sorted.end() && place->id == id ? *place : *sorted.emplace(place);
}

void end_kernel(Catalog& catalog, const KernelEnd& end) {
  if (catalog.kernel(end.id) == nullptr) return;
  LaunchRecord& kernel = find_or_add(catalog.kernels, end.id);
  kernel.end = end;
  kernel.end.end_cycle = std::max(end.end_cycle, kernel.start_cycle);
  kernel.end.first_block_cycle = std::clamp(end.first_block_cycle, kernel.start_cycle, kernel.end.end_cycle);
  kernel.ended = true;
}

void add_kernel(Catalog& catalog, KernelInfo kernel) {
  note_stream(catalog, kernel.stream);
  LaunchRecord& launch = find_or_add(catalog.kernels, kernel.id);
  const RangeInfo* maker = catalog.range_around(kernel, RangeKind::Operator);
  launch.operator_name = maker != nullptr ? maker->name : "";
  static_cast<KernelInfo&>(launch) = std::move(kernel);
}

void add_range(Catalog& catalog, RangeInfo range) {
  const RangeInfo* parent = catalog.range(range.parent);
  range.depth = parent != nullptr ? parent->depth + 1 : 0;
  if (range.id != catalog.ranges.size() || (parent == nullptr && range.parent != none) ||
      range.depth >= max_range_depth)
    throw StoreError("a range is out of order");
  catalog.ranges.push_back(std::move(range));
}

void add_clock_change(Catalog& catalog, const ClockChange& change) {
  if (!catalog.timebase.accepts(change)) throw StoreError("a change of the clock is out of order");
  catalog.timebase.add(change);
}

void add_address_batch(Catalog& catalog, const Json& event) {
  const auto level = event.at("level").get<std::size_t>();
  if (level > catalog.address_levels.size()) throw StoreError("a level of the address maps is missing");
  if (level == catalog.address_levels.size()) catalog.address_levels.emplace_back();
  catalog.address_levels[level].push_back(event.get<BatchInfo>());
}

void apply_event(const Json& event, Catalog& catalog) {
  const auto kind = event.at("event").get<std::string>();
  if (kind == "run") {
    event.get_to(catalog.run);
    if (event.contains("chip") && !event.at("chip").contains("flop_units")) add_missing_peaks(catalog.run);
    event.at("schema").get_to(catalog.schema);
    note_stream(catalog, 0);
  } else if (kind == "stream") {
    note_stream(catalog, event.at("id").get<std::uint32_t>());
  } else if (kind == "source") {
    catalog.sources.push_back(event.get<SourceInfo>());
  } else if (kind == "program") {
    catalog.programs.push_back(read_program(event));
  } else if (kind == "kernel") {
    add_kernel(catalog, event.get<KernelInfo>());
  } else if (kind == "range") {
    add_range(catalog, event.get<RangeInfo>());
  } else if (kind == "kernel_end") {
    end_kernel(catalog, event.get<KernelEnd>());
  } else if (kind == "copy") {
    catalog.copies.push_back(event.get<CopyInfo>());
    note_stream(catalog, catalog.copies.back().stream);
  } else if (kind == "clock") {
    add_clock_change(catalog, event.get<ClockChange>());
  } else if (kind == "buffer") {
    const auto buffer = event.get<BufferInfo>();
    find_or_add(catalog.buffers, buffer.id) = buffer;
  } else if (kind == "message") {
    auto message = event.get<Message>();
    const auto earlier = message.is_report() ? std::ranges::find(catalog.messages, message.report, &Message::report)
                                             : catalog.messages.end();
    (earlier != catalog.messages.end() ? *earlier : catalog.messages.emplace_back()) = std::move(message);
  } else if (kind == "detail") {
    catalog.details.push_back(event.get<BatchInfo>());
  } else if (kind == "snapshot") {
    catalog.snapshots.push_back(event.get<BatchInfo>());
  } else if (kind == "addresses") {
    add_address_batch(catalog, event);
  } else if (kind == "pipeline") {
    catalog.pipelines.push_back(event.get<BatchInfo>());
  } else if (kind == "steering") {
    event.get_to(catalog.steering);
  } else if (kind == "addresses_left_out") {
    event.at("from_cycle").get_to(catalog.addresses_until);
  } else if (kind == "pipelines_left_out") {
    event.at("from_cycle").get_to(catalog.pipelines_until);
  } else if (kind == "blocks_left_out") {
    catalog.blocks_until = std::min(catalog.blocks_until, event.at("from_cycle").get<std::uint64_t>());
  }
}

template <class Action>
void for_each_event(std::string_view lines, const Action& action) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    action(Json::parse(line));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
}

}  // namespace

std::string event_line(const RunInfo& run, const Schema& schema) {
  Json fields = run;
  fields["schema"] = schema;
  return line_of("run", std::move(fields));
}

std::string event_line(const ProgramInfo& program) {
  Json opcodes = Json::array();
  Json points = Json::array();
  for (const InstructionInfo& instruction : program.instructions) {
    std::vector<std::uint32_t> numbers{instruction.ptx.file, instruction.ptx.line, instruction.shown.file,
                                       instruction.shown.line};
    for (const SourcePoint& point : instruction.source) numbers.insert(numbers.end(), {point.file, point.line});
    opcodes.push_back(instruction.opcode);
    points.push_back(numbers);
  }
  Json fields;
  fields["files"] = program.files;
  fields["opcodes"] = std::move(opcodes);
  fields["points"] = std::move(points);
  return line_of("program", std::move(fields));
}

std::string event_line(const KernelInfo& kernel) {
  Json fields = kernel;
  if (kernel.counted_with == none) fields.erase("counted_with");
  if (kernel.range == none) fields.erase("range");
  if (kernel.group == none) fields.erase("group");
  if (kernel.unlikeness == 0) fields.erase("unlikeness");
  return line_of("kernel", std::move(fields));
}

std::string event_line(const CopyInfo& copy) {
  Json fields = copy;
  if (copy.range == none) fields.erase("range");
  return line_of("copy", std::move(fields));
}

std::string event_line(const BufferInfo& buffer) {
  Json fields = buffer;
  if (!buffer.incidental) fields.erase("incidental");
  return line_of("buffer", std::move(fields));
}

std::string packed_event_line(std::string_view lines) {
  return line_of("packed", {{"size", lines.size()}, {"lines", pack_lines(lines)}});
}

std::string event_line(const SourceInfo& source) { return line_of("source", source); }
std::string event_line(const KernelEnd& end) { return line_of("kernel_end", end); }
std::string event_line(const ClockChange& change) { return line_of("clock", change); }
std::string event_line(const RangeInfo& range) { return line_of("range", range); }
std::string event_line(const Message& message) { return line_of("message", message); }
std::string stream_event_line(std::uint32_t id) { return line_of("stream", {{"id", id}}); }
std::string detail_event_line(const BatchInfo& batch) { return line_of("detail", batch); }
std::string snapshot_event_line(const BatchInfo& batch) { return line_of("snapshot", batch); }
std::string pipeline_event_line(const BatchInfo& batch) { return line_of("pipeline", batch); }
std::string event_line(const SteeringInfo& steering) { return line_of("steering", steering); }

std::string addresses_event_line(const BatchInfo& batch, unsigned level) {
  Json fields = batch;
  fields["level"] = level;
  return line_of("addresses", std::move(fields));
}

std::string left_out_line(const std::string& what, std::uint64_t cycle) {
  return line_of((what + "_left_out").c_str(), {{"from_cycle", cycle}});
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void advance_to(std::uint64_t cycle, Catalog& catalog) {
  catalog.cycles = cycle;
  for (LaunchRecord& kernel : catalog.kernels) {
    if (!kernel.ended) kernel.end = {kernel.id, kernel.start_cycle, std::max(cycle, kernel.start_cycle)};
  }
}

Layout stored_layout(const Catalog& catalog) try {
  return Layout{catalog.schema};
} catch (const std::invalid_argument& error) {
  throw StoreError(error.what());
}

void apply_events(std::string_view lines, Catalog& catalog) {
  try {
    for_each_event(lines, [&](const Json& event) {
      if (event.at("event") != "packed") return apply_event(event, catalog);
      for_each_event(unpack_lines(event.at("lines").get<std::string>(), event.at("size").get<std::size_t>()),
                     [&](const Json& inner) { apply_event(inner, catalog); });
    });
  } catch (const Json::exception& error) {
    throw StoreError(std::string{"an event is malformed: "} + error.what());
  }
}

}  // namespace warpsight::log
