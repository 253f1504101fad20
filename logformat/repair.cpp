#include "logformat/repair.h"

#include <filesystem>

#include "logformat/store/draft.h"
#include "logformat/store/local_source.h"
#include "logformat/store/platform.h"
#include "logformat/writer.h"
#include "support/error.h"

namespace warpsight::log {
namespace {

void copy_catalog(LocalSource& log, Writer& writer) {
  const Catalog& catalog = log.catalog();
  for (const std::uint32_t stream : catalog.streams) writer.add_stream(stream);
  for (const SourceInfo& source : catalog.sources) writer.add_source(source.path, *log.source(source.path));
  for (const ProgramInfo& program : catalog.programs) writer.add_program(program);
  for (const BufferInfo& buffer : catalog.buffers) writer.add_buffer(buffer);
  for (const CopyInfo& copy : catalog.copies) writer.add_copy(copy);
  for (const Message& message : catalog.messages) writer.add_message(message);
  for (std::size_t index = 0; index < catalog.snapshots.size(); ++index) writer.add_snapshot(log.snapshot(index));
  for (const BatchInfo& batch : catalog.details) writer.add_detail(log.detail_batch(batch, none));
  for (const Kernel& kernel : catalog.kernels) {
    writer.start_kernel(kernel);
    if (kernel.ended) writer.end_kernel(kernel.end);
  }
}

void copy_log(LocalSource& log, const std::string& path) {
  const Catalog& catalog = log.catalog();
  Writer writer{path, catalog.run, catalog.schema, {.host_seconds = catalog.host_seconds}};
  copy_catalog(log, writer);
  const std::uint64_t blocks_each = catalog.blocks / std::max<std::uint64_t>(catalog.samples, 1) + 1;
  for (std::uint64_t index = 0; index < catalog.samples; ++index) {
    writer.record(log.sample(index), log.block_rows(index * blocks_each, blocks_each));
  }
  writer.finish(catalog.cycles, catalog.status);
}

}  // namespace

bool repair(const std::string& path) try {
  LocalSource log{path};
  if (log.catalog().live())
    throw InputError(Location{path}, "a run on " + log.catalog().run.host.name + " is still writing this log");
  if (!log.catalog().crashed && !LiveProbe{path}.marked_open()) return false;

  // Clearing HDF5's flags in place would be quicker, but a second crash in the middle of it could lose the log.
  const std::string target = std::filesystem::canonical(path).string();
  const Draft copy{target};
  copy_log(log, copy.path());
  std::filesystem::permissions(copy.path(), std::filesystem::status(target).permissions());
  copy.publish();
  return true;
} catch (const StoreError& error) {
  throw damaged_log(path, error);
}

}  // namespace warpsight::log
