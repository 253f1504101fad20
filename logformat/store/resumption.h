#pragma once

#include <string>

#include "logformat/store/local_source.h"
#include "logformat/store/wire.h"

// A log that is resumed is copied as far as it had come at the checkpoint, and the copy then takes its place.

namespace warpsight::log {

/// How much of each kind a log held. Counts, unlike offsets, are still right in a copy such as `repair` makes.
struct LogExtent {
  std::uint64_t samples = 0, last_end_cycle = 0, blocks = 0, blocks_until = Catalog{}.blocks_until;
  std::uint64_t kernels = 0, copies = 0, ranges = 0, messages = 0, programs = 0, sources = 0, details = 0,
                snapshots = 0, address_batches = 0, pipelines = 0, clock_changes = 0;
  std::uint32_t streams_end = 1, buffers_end = 0;  ///< Beyond their ids.
};

WARPSIGHT_WIRE_FIELDS(LogExtent, it.samples, it.last_end_cycle, it.blocks, it.blocks_until, it.kernels, it.copies,
                      it.ranges, it.messages, it.programs, it.sources, it.details, it.snapshots, it.streams_end,
                      it.buffers_end, it.address_batches, it.pipelines, it.clock_changes)

/// The catalog as it was then. Throws StoreError if the log never was so.
Catalog catalog_at(LocalSource& log, const LogExtent& extent);

}  // namespace warpsight::log
