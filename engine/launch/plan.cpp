#include "engine/launch/plan.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <filesystem>
#include <random>

#include "engine/config/gpcs.h"
#include "engine/config/occupancy.h"
#include "engine/launch/tensor_maps.h"
#include "support/files.h"
#include "support/text.h"

namespace warpsight::launch {
namespace {

constexpr Bytes max_ptx_bytes = 256_MiB;
constexpr std::size_t queued_launches = 4096;

/// The standard fixes this engine's output but not that of its distributions, so values are made from its bits here.
void fill_randomly(const BufferEntry& entry, const ArrayType& type, std::byte* data) {
  std::seed_seq by_name(entry.name.begin(), entry.name.end());
  std::mt19937_64 engine = entry.seed ? std::mt19937_64{*entry.seed} : std::mt19937_64{by_name};
  const Element element = type.element;
  const double type_limit =
      std::ldexp(1.0, static_cast<int>(8 * element.bytes) - (element.kind == Element::Kind::Signed));
  const double natural_end = element.is_integer() ? std::min(static_cast<double>(type.count()), type_limit) : 1;
  const double least = entry.range ? as_double(entry.range->front()) : 0;
  const double end = entry.range ? as_double(entry.range->back()) + element.is_integer() : natural_end;
  // With no more bits than the type has, a value below 1 stays below 1.
  const int bits = element.is_integer() || element.bytes == 8 ? 53
                   : element.bytes == 4                       ? 24
                   : element.kind == Element::Kind::Float     ? 11
                                                              : 8;
  const double step = std::ldexp(end - least, -bits);
  const auto store = [&](std::uint64_t steps, std::byte* place) {
    const double value = least + step * static_cast<double>(steps);
    element.store(element.is_integer() ? std::floor(value) : value, place);
  };
  // Short floats have few values, and each is slow to round.
  std::vector<std::array<std::byte, 2>> rounded(bits < 16 ? 1U << bits : 0);
  for (std::size_t steps = 0; steps < rounded.size(); ++steps) store(steps, rounded[steps].data());
  for (std::uint64_t offset = 0, bytes = type.bytes(); offset < bytes; offset += element.bytes) {
    const std::uint64_t steps = engine() >> (64 - bits);
    if (rounded.empty()) {
      store(steps, data + offset);
    } else {
      std::memcpy(data + offset, &rounded[steps], sizeof rounded[steps]);
    }
  }
}

void fill_buffer(const BufferEntry& entry, const ArrayType& type, std::byte* data, bool is_zero_already) {
  if (entry.fill == BufferEntry::Fill::Random) return fill_randomly(entry, type, data);
  const bool counts = entry.fill == BufferEntry::Fill::Iota;
  // Untouched memory costs nothing, however large the buffer.
  if (!counts && is_zero_already && as_double(entry.constant) == 0 && !std::signbit(as_double(entry.constant))) return;
  for (std::uint64_t index = 0, count = type.count(); index < count; ++index) {
    type.element.store(counts ? Number{static_cast<std::int64_t>(index)} : entry.constant,
                       data + index * type.element.bytes);
  }
}

std::string sizes_text(Dim3 size) { return fmt::format("[{}, {}, {}]", size.x, size.y, size.z); }

std::string refusal_text(Refusal refusal, const KernelTraits& kernel, const LaunchGeometry& launch) {
  using enum Refusal;
  switch (refusal) {
    case Grid: return fmt::format("`grid` may be at most {}", sizes_text(max_grid));
    case Block:
      return fmt::format("`block` may be at most {}, with {} threads in all", sizes_text(max_block), max_block_threads);
    case Bounds:
      return kernel.required_block != unspecified
                 ? fmt::format("the kernel requires block = {}", sizes_text(kernel.required_block))
                 : fmt::format("the kernel allows at most {} threads in a block", kernel.threads_by_bounds);
    case Registers:
      return fmt::format("with {} registers for each thread, this GPU fits at most {} threads in a block, not {}",
                         kernel.registers, kernel.threads_by_registers, launch.block.volume());
    case SharedMemory:
      return fmt::format("`shared_bytes` may be at most {} for this kernel and GPU", kernel.max_dynamic_shared_bytes);
    default:
      if (kernel.needs_cluster && !has_cluster(kernel, launch)) return "the kernel requires a `cluster`";
      return kernel.required_cluster != unspecified
                 ? fmt::format("the kernel requires cluster = {}, and a grid that this divides",
                               sizes_text(kernel.required_cluster))
                 : fmt::format("`cluster` must divide `grid`, and have at most {} blocks", kernel.max_cluster_blocks);
  }
}

}  // namespace

Plan::Plan(const LaunchFile& file, device::Device& device) : device_(device), system_(device.system()) {
  std::vector<exec::PtxText> texts;
  for (const std::string& path : file.ptx) texts.push_back({path, read_text_file(path, max_ptx_bytes)});
  exec::Module& module = system_.modules().load(std::move(texts));
  system_.modules().sources().add(module, {.launch_file = file.path});
  for (const BufferEntry& entry : file.buffers) inputs_.push_back(entry.load);
  for (const BufferEntry& entry : file.buffers) make_buffer(entry, module);
  for (const TensorMapEntry& entry : file.tensor_maps) make_tensor_map(entry);
  for (const LaunchEntry& entry : file.launches) {
    const sys::LoadedKernel& kernel = find_kernel(entry, module);
    check_fit(entry, kernel);
    launches_.push_back({{.kernel = &kernel,
                          .geometry = entry.geometry,
                          .parameters = pack_arguments(entry, kernel.kernel->program(), named_),
                          .registers = entry.registers,
                          .cooperative = entry.cooperative},
                         entry.stream,
                         entry.repeat,
                         entry.programmatic});
  }
}

/// A buffer that has the name of one of the module's variables is that variable.
void Plan::make_buffer(const BufferEntry& entry, exec::Module& module) {
  std::optional<NpyReader> reader;
  if (entry.fill == BufferEntry::Fill::File) reader.emplace(entry.load);
  const ArrayType type = reader ? ArrayType{entry.element.value_or(reader->type().element), reader->type().shape}
                                : ArrayType{*entry.element, entry.shape};

  const std::optional<exec::Variable> variable = module.variable(entry.name);
  const Address address =
      variable ? variable->address
               : system_.buffers().allocate(ByteCount{type.bytes()}, exec::MemoryKind::Device, entry.name);
  if (address == 0 || (variable && type.bytes() > variable->bytes)) {
    const std::string room = variable
                                 ? fmt::format("the module's variable of that name, of {} bytes", variable->bytes)
                                 : fmt::format("what is left of the GPU's {}", format_size(system_.config().dram.size));
    throw InputError(entry.where, fmt::format("buffer \"{}\" does not fit in {}", entry.name, room));
  }
  named_[entry.name] = {address};
  types_[entry.name] = type;
  std::byte* data = system_.memory().host(address);
  if (reader) {
    reader->read(type.element, data);
  } else {
    fill_buffer(entry, type, data, !variable);
  }

  if (!entry.save.empty()) add_output(entry, {entry.save, type, address});
}

void Plan::make_tensor_map(const TensorMapEntry& entry) {
  const exec::TensorMap map = encode_tensor_map(entry, types_.at(entry.buffer), named_.at(entry.buffer).address);
  const Address address =
      system_.buffers().allocate(ByteCount{exec::TensorMap::opaque_bytes}, exec::MemoryKind::Device, entry.name);
  if (address == 0) throw InputError(entry.where, fmt::format("the GPU has no room for tensor map \"{}\"", entry.name));
  std::memcpy(system_.memory().host(address), &map, sizeof map);
  named_[entry.name] = {address, map};
}

/// What would fail, or lose an array, after the whole run is refused before it.
void Plan::add_output(const BufferEntry& entry, Output output) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path{real_path(output.path)}.parent_path();
  if (access(folder.c_str(), W_OK) != 0 || !fs::is_directory(folder) || fs::is_directory(output.path)) {
    throw InputError(entry.where, fmt::format("buffer \"{}\" cannot be saved as {}", entry.name, output.path));
  }
  try {
    check_output(output.path, npy_kind(), inputs_);
  } catch (const InputError& error) {
    throw InputError(entry.where, error.what());
  }
  const auto is_the_same = [&](const Output& other) {
    std::error_code ignored;
    return real_path(other.path) == real_path(output.path) || fs::equivalent(other.path, output.path, ignored);
  };
  if (std::ranges::any_of(outputs_, is_the_same)) {
    throw InputError(entry.where, fmt::format("two buffers would be saved as {}; rename one", output.path));
  }
  outputs_.push_back(std::move(output));
}

const sys::LoadedKernel& Plan::find_kernel(const LaunchEntry& entry, exec::Module& module) {
  if (const sys::LoadedKernel* named = system_.modules().kernel(module, entry.kernel)) return *named;
  std::vector<std::string> known, matching;
  for (const std::string& mangled : module.kernel_names()) {
    const sys::KernelCode code{mangled, demangle(mangled)};
    known.emplace_back(sys::qualified_name(code.name));
    if (entry.kernel.empty() || code.is_called(entry.kernel)) matching.push_back(mangled);
  }
  if (matching.size() == 1) return *system_.modules().kernel(module, matching.front());
  if (known.empty()) throw InputError(entry.where, "the PTX has no kernel");
  if (!matching.empty()) {
    for (std::string& name : matching) name = '"' + demangle(name) + '"';
    throw InputError(entry.where, "`kernel` must say which is meant: " + join(matching));
  }
  const std::string suggestion = did_you_mean(entry.kernel, known);
  throw InputError(entry.where, fmt::format("the PTX has no kernel \"{}\"{}", entry.kernel,
                                            suggestion.empty() ? "; it has: " + join(known) : suggestion));
}

void Plan::check_fit(const LaunchEntry& entry, const sys::LoadedKernel& kernel) const {
  const LaunchGeometry geometry = as_launched(kernel.traits, entry.geometry);
  const KernelTraits traits =
      entry.registers ? system_.modules().traits(*kernel.kernel, *entry.registers) : kernel.traits;
  const Refusal refusal = refusal_of(traits, geometry);
  if (refusal != Refusal::None) throw InputError(entry.where, refusal_text(refusal, traits, geometry));
  const config::BlockRequest block{geometry.block.volume(),
                                   traits.registers,
                                   traits.static_shared_bytes + geometry.dynamic_shared_bytes,
                                   {},
                                   traits.barriers};
  const std::uint64_t together = cluster_of(traits, geometry).volume();
  const unsigned per_sm = config::occupancy(system_.config(), block).blocks_per_sm;
  const std::uint64_t resident = together * config::resident_clusters(system_.config().sm, together, per_sm);
  if (entry.cooperative && geometry.grid.volume() > resident) {
    throw InputError(entry.where,
                     fmt::format("a cooperative launch must fit on the GPU at once: at most {} blocks", resident));
  }
}

void Plan::run() {
  std::vector<StreamId> streams{StreamId{0}};
  std::deque<device::OperationId> queued;
  for (const Launch& planned : launches_) {
    while (streams.size() <= planned.stream) streams.push_back(device_.create_stream(0, streams.front()));
    for (std::uint32_t turn = 0; turn < planned.repeat && !device_.ending(); ++turn) {
      queued.push_back(device_.launch(planned.launch,
                                      {.stream = streams[planned.stream], .overlaps_in_stream = planned.programmatic}));
      if (queued.size() < queued_launches) continue;
      run_until(queued.front());
      queued.pop_front();
    }
  }
  for (const device::OperationId operation : queued) run_until(operation);
  if (device_.ending()) return;
  device_.note_call({device::HostCall::Kind::End});
  for (const Output& output : outputs_) write_npy(output.path, output.type, system_.memory().host(output.address));
}

void Plan::run_until(device::OperationId operation) {
  device_.drain(operation);
  device_.print_output();
}

}  // namespace warpsight::launch
