#pragma once

#include <string>
#include <string_view>

#include "logformat/schema/catalog.h"
#include "logformat/schema/layout.h"

// /events holds the catalog as JSON, one object to a line. Readers skip events and keys that they do not know.

namespace warpsight::log {

std::string event_line(const RunInfo& run, const Schema& schema);
std::string event_line(const SourceInfo& source);
std::string event_line(const ProgramInfo& program);
std::string event_line(const KernelInfo& kernel);
std::string event_line(const KernelEnd& end);
std::string event_line(const CopyInfo& copy);
std::string event_line(const ClockChange& change);
std::string event_line(const RangeInfo& range);
std::string event_line(const BufferInfo& buffer);
std::string event_line(const Message& message);
std::string event_line(const SteeringInfo& steering);
std::string stream_event_line(std::uint32_t id);
std::string detail_event_line(const BatchInfo& batch);
std::string snapshot_event_line(const BatchInfo& batch);
std::string pipeline_event_line(const BatchInfo& batch);
std::string addresses_event_line(const BatchInfo& batch, unsigned level);
/// `what` is "blocks", "addresses" or "pipelines".
std::string left_out_line(const std::string& what, std::uint64_t cycle);
/// One event that stands for many, in a fraction of their size.
std::string packed_event_line(std::string_view lines);

/// In quotes, with bytes that are not UTF-8 replaced.
std::string json_string(std::string_view text);

/// Adds whole lines to `catalog`. Throws StoreError.
void apply_events(std::string_view lines, Catalog& catalog);
/// Sets the log's last cycle, which is also the end of each kernel that has none.
void advance_to(std::uint64_t cycle, Catalog& catalog);
/// Throws StoreError if the schema is impossible.
Layout stored_layout(const Catalog& catalog);

}  // namespace warpsight::log
