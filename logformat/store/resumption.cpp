#include "logformat/store/resumption.h"

#include <algorithm>

namespace warpsight::log {

Catalog catalog_at(LocalSource& log, const LogExtent& extent) {
  Catalog catalog = log.catalog();
  const auto require = [](bool fits) {
    if (!fits) throw StoreError("it lacks part of what was written before the checkpoint");
  };
  const auto keep = [&](auto& list, std::uint64_t count) {
    require(list.size() >= count);
    list.resize(count);
  };
  require(catalog.samples >= extent.samples && catalog.blocks >= extent.blocks);
  require(extent.samples == 0 || log.sample(extent.samples - 1).end_cycle == extent.last_end_cycle);
  catalog.samples = extent.samples;
  catalog.blocks = extent.blocks;
  catalog.blocks_until = extent.blocks_until;
  // Launches get their ids as they are queued, and may start in another order.
  std::ranges::stable_sort(catalog.kernels, {}, &LaunchRecord::start_cycle);
  keep(catalog.kernels, extent.kernels);
  std::ranges::sort(catalog.kernels, {}, &LaunchRecord::id);
  keep(catalog.copies, extent.copies);
  require(catalog.timebase.changes().size() >= extent.clock_changes);
  catalog.timebase.keep_first(extent.clock_changes);
  keep(catalog.ranges, extent.ranges);
  keep(catalog.messages, extent.messages);
  keep(catalog.programs, extent.programs);
  keep(catalog.sources, extent.sources);
  keep(catalog.details, extent.details);
  keep(catalog.snapshots, extent.snapshots);
  keep(catalog.pipelines, extent.pipelines);
  catalog.address_levels.resize(1);  // A copy makes the others anew.
  keep(catalog.address_levels[0], extent.address_batches);
  for (std::uint64_t* until : {&catalog.addresses_until, &catalog.pipelines_until}) {
    if (*until > extent.last_end_cycle) *until = Range{}.to;
  }
  std::erase_if(catalog.streams, [&](std::uint32_t id) { return id >= extent.streams_end; });
  std::erase_if(catalog.buffers, [&](const BufferInfo& buffer) { return buffer.id >= extent.buffers_end; });
  return catalog;
}

}  // namespace warpsight::log
