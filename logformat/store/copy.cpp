#include "logformat/store/copy.h"

#include <limits>

#include "logformat/store/writer.h"

namespace warpsight::log {
namespace {

void copy_catalog(LocalSource& log, const Catalog& catalog, Writer& writer) {
  writer.leave_out_like(catalog);
  for (const std::uint32_t stream : catalog.streams) writer.add_stream(stream);
  for (const SourceInfo& source : catalog.sources) writer.add_source(source.path, *log.source(source.path));
  for (const ProgramInfo& program : catalog.programs) writer.add_program(program);
  for (const BufferInfo& buffer : catalog.buffers) writer.add_buffer(buffer);
  for (const RangeInfo& range : catalog.ranges) writer.add_range(range);
  for (const CopyInfo& copy : catalog.copies) writer.add_copy(copy);
  for (const ClockChange& change : catalog.timebase.changes()) writer.add_clock_change(change);
  for (const Message& message : catalog.messages) writer.add_message(message);
  for (std::size_t index = 0; index < catalog.snapshots.size(); ++index) writer.add_snapshot(log.snapshot(index));
  for (const BatchInfo& batch : catalog.details) {
    writer.add_detail(log.detail_batch(batch, none));
    writer.end_detail_batch();
  }
  for (const BatchInfo& batch : catalog.pipelines) writer.add_pipeline_batch(log.bytes_of(batch));
  if (!catalog.address_levels.empty()) {
    for (const BatchInfo& batch : catalog.address_levels[0]) writer.add_address_batch(log.bytes_of(batch));
  }
  for (const LaunchRecord& kernel : catalog.kernels) {
    writer.start_kernel(kernel);
    if (kernel.ended) writer.end_kernel(kernel.end);
  }
}

}  // namespace

void copy_contents(LocalSource& log, const Catalog& catalog, Writer& writer) {
  copy_catalog(log, catalog, writer);
  const std::uint64_t blocks_each = catalog.blocks / std::max<std::uint64_t>(catalog.samples, 1) + 1;
  for (std::uint64_t index = 0; index < catalog.samples; ++index) {
    const std::uint64_t first = std::min(index * blocks_each, catalog.blocks);
    writer.record(log.sample(index), log.block_rows(first, std::min(blocks_each, catalog.blocks - first)));
  }
}

void copy_log(LocalSource& log, const Catalog& catalog, const std::string& from, const std::string& to) {
  if (catalog.live())
    throw InputError(Location{from}, "a run on " + log.catalog().run.host.name + " is still writing this log");
  const WriterOptions options{.budget_bytes = std::numeric_limits<std::uint64_t>::max(),
                              .host_seconds = catalog.host_seconds};
  Writer writer{to, catalog.run, catalog.schema, options};
  copy_contents(log, catalog, writer);
  writer.finish(catalog.cycles, catalog.status);
}

}  // namespace warpsight::log
