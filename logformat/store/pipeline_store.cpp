#include "logformat/store/pipeline_store.h"

#include <algorithm>

#include "logformat/store/events.h"
#include "logformat/store/wire.h"

namespace warpsight::log {
namespace {

constexpr std::size_t pipeline_batch_bytes = 64 << 10;
constexpr std::uint32_t most_warps_in_block = 32;

}  // namespace

// This order is the file format. One is added to what may be `none`, which then takes a single byte.
std::string encode_pipeline(std::span<const PipelineSpan> spans) {
  Encoder encoder;
  for (const PipelineSpan& span : spans) {
    encoder(span.kind, span.kernel, span.sm, span.block, span.warp + 1, span.instruction + 1, span.barrier + 1,
            span.number, span.bytes, span.from, span.begun - span.from, span.to - span.begun);
  }
  return std::move(encoder.bytes);
}

std::vector<PipelineSpan> decode_pipeline(std::string_view bytes) {
  std::vector<PipelineSpan> spans;
  for (Decoder decoder{bytes}; !decoder.at_end();) {
    PipelineSpan span;
    decoder(span.kind, span.kernel, span.sm, span.block, span.warp, span.instruction, span.barrier, span.number,
            span.bytes, span.from, span.begun, span.to);
    --span.warp;
    --span.instruction;
    --span.barrier;
    span.begun += span.from;
    span.to += span.begun;
    if (span.kind > PipelineSpan::Kind::BarrierWait) continue;  // A later release may know more kinds.
    const bool has_warp = span.kind != PipelineSpan::Kind::Phase;
    if ((has_warp && span.warp >= most_warps_in_block) || span.begun < span.from || span.to < span.begun)
      throw StoreError("a pipeline's span is malformed");
    spans.push_back(span);
  }
  return spans;
}

PipelineInRange read_pipeline(FileReader& file, Range range, std::uint64_t limit) {
  PipelineInRange found;
  for (const BatchInfo& batch : file.catalog().pipelines) {
    if (!range.overlaps({batch.first_cycle, batch.last_cycle + 1})) continue;
    for (const PipelineSpan& span : decode_pipeline(file.read_bytes(batch.offset, batch.size))) {
      if (range.overlaps({span.from, span.to + 1})) found.spans.push_back(span);
    }
    if (found.spans.size() > limit) return {.too_many = true};
  }
  return found;
}

std::uint64_t PipelineWriter::add(std::span<const PipelineSpan> spans) {
  if (spans.empty() || is_full()) return 0;
  if (waiting_.empty()) batch_ = {.first_cycle = spans[0].from};
  for (const PipelineSpan& span : spans) {
    batch_.first_cycle = std::min(batch_.first_cycle, span.from);
    batch_.last_cycle = std::max(batch_.last_cycle, span.to);
  }
  const std::string bytes = encode_pipeline(spans);
  waiting_ += bytes;
  spent_ += bytes.size();
  return bytes.size();
}

bool PipelineWriter::has_batch() const { return waiting_.size() >= pipeline_batch_bytes; }

void PipelineWriter::flush() {
  if (waiting_.empty()) return;
  batch_.size = waiting_.size();
  batch_.offset = file_.add_bytes(waiting_);
  file_.add_event(pipeline_event_line(batch_));
  waiting_.clear();
  ++batches_;
}

}  // namespace warpsight::log
