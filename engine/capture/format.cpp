// Users keep captures, so a list of fields below changes only with `file_kind`'s version, and with a way to read the
// old. What follows the Contents in the index may be missing.

#include <algorithm>
#include <filesystem>

#include "engine/capture/contents.h"

namespace warpsight::log {

WARPSIGHT_WIRE_FIELDS(Dim3, it.x, it.y, it.z)
WARPSIGHT_WIRE_FIELDS(LaunchGeometry, it.grid, it.block, it.cluster, it.dynamic_shared_bytes)
WARPSIGHT_WIRE_FIELDS(AccessWindow, it.start, it.bytes, it.share, it.primary, it.secondary)
WARPSIGHT_WIRE_FIELDS(Persistence, it.set_aside, it.resets)
WARPSIGHT_WIRE_FIELDS(RangeInfo, it.parent, it.kind, it.name, it.detail, it.file, it.line, it.resumed)
WARPSIGHT_WIRE_FIELDS(exec::Span, it.begin, it.end)
WARPSIGHT_WIRE_FIELDS(exec::Mapping, it.begin, it.end, it.physical, it.access)
WARPSIGHT_WIRE_FIELDS(exec::HeapState, it.base, it.blocks)
WARPSIGHT_WIRE_FIELDS(exec::Limits, it.stack_bytes, it.heap_bytes)
WARPSIGHT_WIRE_FIELDS(exec::Image, it.address, it.width, it.height, it.depth, it.row_bytes, it.format, it.channels,
                      it.channel_bytes, it.dimensions, it.layered, it.cube, it.normalized)
WARPSIGHT_WIRE_FIELDS(exec::Texture::Mipmapping, it.levels, it.blends, it.bias, it.least, it.most)
WARPSIGHT_WIRE_FIELDS(exec::Texture, it.image, it.addressing[0], it.addressing[1], it.addressing[2], it.linear_memory,
                      it.linear_filter, it.normalized_coordinates, it.normalized_values, it.border[0], it.border[1],
                      it.border[2], it.border[3], it.mipmapping, it.first_layer, it.last_layer)
WARPSIGHT_WIRE_FIELDS(device::PtxLaunch, it.geometry, it.registers, it.carveout_percent, it.cooperative, it.process,
                      it.priority, it.follows_in_graph, it.window, it.persistence)
WARPSIGHT_WIRE_FIELDS(device::Transfer, it.direction, it.destination, it.bytes)

WARPSIGHT_WIRE_FIELDS(timing::CacheContents::InL2, it.line, it.valid, it.dirty, it.is_copy, it.persists)
WARPSIGHT_WIRE_FIELDS(timing::CacheContents::OnSm, it.instructions, it.second_instructions, it.constants,
                      it.second_constants)
WARPSIGHT_WIRE_FIELDS(timing::CacheContents, it.l2, it.persistence, it.sms, it.region_bytes, it.walked_regions)

WARPSIGHT_WIRE_FIELDS(timing::PageRun, it.address, it.bytes, it.state)

WARPSIGHT_WIRE_FIELDS(capture::Text, it.name, it.options, it.kernel, it.is_compiled_in, it.text)
WARPSIGHT_WIRE_FIELDS(capture::Source, it.omission, it.changed, it.text)
WARPSIGHT_WIRE_FIELDS(capture::Module, it.texts, it.registers, it.functions, it.variables, it.kernels, it.sources)
WARPSIGHT_WIRE_FIELDS(capture::Part, it.name, it.whole_bytes, it.span)
WARPSIGHT_WIRE_FIELDS(capture::Buffer, it.name, it.span, it.kind, it.divided, it.parts, it.process, it.registered,
                      it.image)
WARPSIGHT_WIRE_FIELDS(capture::Launch, it.id, it.module, it.kernel, it.parameters, it.settings, it.bindings, it.limits)
WARPSIGHT_WIRE_FIELDS(capture::Step, it.launch, it.copy, it.stream, it.range, it.parts, it.after, it.overlaps)
WARPSIGHT_WIRE_FIELDS(capture::Scene, it.caches, it.buffers, it.mappings, it.heap, it.steps)
WARPSIGHT_WIRE_FIELDS(capture::Contents, it.target, it.gpu, it.launches, it.code_end, it.modules, it.textures,
                      it.priorities, it.ranges, it.calling_files, it.scenes)

}  // namespace warpsight::log

namespace warpsight::capture {
namespace {

template <class T>
T decoded(const pack::Reader& file, const std::string& bytes) try {
  return log::Decoder{bytes}.next<T>();
} catch (const log::StoreError& error) {
  file.refuse(error.what());
}

/// For an Encoder or a Decoder: what concerns the host's link and managed memory.
template <class Pass, class Whole>
void pass_appendix(Pass& pass, Whole& contents) {
  for (auto& scene : contents.scenes) {
    pass(scene.pages);
    for (auto& step : scene.steps) {
      if (step.copy) pass(step.copy->source, step.copy->host);
    }
  }
}

/// A capture with no appendix was made when managed memory was always on the GPU.
Contents decoded_index(const pack::Reader& file) try {
  const std::string index = file.index();
  log::Decoder decoder{index};
  auto contents = decoder.next<Contents>();
  if (!decoder.at_end()) {
    pass_appendix(decoder, contents);
    return contents;
  }
  for (Scene& scene : contents.scenes)
    scene.pages = {{exec::device_base, exec::device_span, timing::PageRun::on_device}};
  return contents;
} catch (const log::StoreError& error) {
  file.refuse(error.what());
}

bool is_in_memory(exec::Span span) {
  return exec::is_physical(span.begin) && span.end >= span.begin && span.end <= exec::device_base + exec::device_span;
}

bool is_in_memory(const exec::Mapping& mapping) {
  return mapping.begin < mapping.end && is_in_memory(exec::Span{mapping.physical, mapping.translate(mapping.end)});
}

bool is_possible(const std::optional<exec::Texture>& texture) {
  const auto is_size = [](unsigned size) { return size == 1 || size == 2 || size == 4; };
  return !texture || (is_size(texture->image.channels) && is_size(texture->image.channel_bytes) &&
                      texture->image.dimensions <= 3 && texture->mipmapping.levels <= 32);
}

bool is_possible(const Scene& scene, const Contents& contents) {
  for (std::uint32_t index = 0; index < scene.steps.size(); ++index) {
    const Step& step = scene.steps[index];
    const auto are_earlier = [&](const auto& steps) { return steps.empty() || std::ranges::max(steps) < index; };
    const auto is_bound_well = [](const auto& texture) { return is_possible(texture); };
    if (!are_earlier(step.after) || !are_earlier(step.overlaps) || !contents.priorities.contains(step.stream) ||
        (step.range != log::none && step.range >= contents.ranges.size()) ||
        (step.copy &&
         (step.copy->direction > timing::Copy::Direction::PrefetchToHost || step.copy->bytes > exec::device_span)) ||
        (step.launch && (step.launch->module >= contents.modules.size() ||
                         !std::ranges::all_of(step.launch->bindings, is_bound_well))))
      return false;
  }
  return std::ranges::all_of(scene.mappings, [](const exec::Mapping& mapping) { return is_in_memory(mapping); }) &&
         std::ranges::all_of(scene.buffers, [](const Buffer& buffer) {
           return is_in_memory(buffer.span) && (!buffer.registered || is_in_memory(*buffer.registered));
         });
}

}  // namespace

std::string file_in(const std::string& folder) { return std::filesystem::path{folder} / "capture.pack"; }

bool is_capture(const std::string& folder) {
  std::error_code ignored;
  return std::filesystem::exists(file_in(folder), ignored);
}

std::string encode(const Contents& contents) {
  log::Encoder encoder;
  encoder(contents);
  pass_appendix(encoder, contents);
  return std::move(encoder.bytes);
}

std::string encode(const timing::CacheContents& caches) { return log::encode(caches); }

/// A checksum has passed by now, so only a file that no run wrote fails these checks.
Contents read_contents(const pack::Reader& file) {
  Contents contents = decoded_index(file);
  bool possible =
      std::ranges::all_of(contents.scenes, [&](const Scene& scene) { return is_possible(scene, contents); });
  for (const exec::Texture& texture : contents.textures) possible = possible && is_possible(texture);
  for (const Module& module : contents.modules)
    possible = possible && !module.texts.empty() && module.texts.front().kernel.empty();
  for (std::size_t index = 0; index < contents.ranges.size(); ++index)
    possible = possible && (contents.ranges[index].parent == log::none || contents.ranges[index].parent < index);
  if (!possible) file.refuse("its parts do not fit together");
  return contents;
}

timing::CacheContents read_caches(const pack::Reader& file, const pack::Blob& blob) {
  auto caches = decoded<timing::CacheContents>(file, file.read(blob));
  if (caches.region_bytes == 0 || caches.region_bytes > exec::device_span) file.refuse("its page table is impossible");
  return caches;
}

}  // namespace warpsight::capture
