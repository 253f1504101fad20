#include "engine/trace/replay.h"

#include <algorithm>

#include "engine/base/bits.h"

namespace warpsight::trace {

class Replay::Block final : public isa::Block {
 public:
  Block(const Replay& replay, std::uint64_t index, unsigned on_sm) : sm(on_sm), index_of_(replay.layout_->index_of) {
    std::vector<Extent> extents(replay.shape().warps_per_block());
    if (index < replay.recording_.blocks)
      replay.recording_.warps.read(index * extents.size() * sizeof(Extent), std::as_writable_bytes(std::span{extents}));
    warps_.reserve(extents.size());
    for (const Extent& extent : extents) {
      warps_.push_back({{replay.recording_.steps, extent}});
      if (advance(warps_.back())) live_ |= isa::WarpMask{1} << (warps_.size() - 1);
    }
  }

  isa::Position position(unsigned number) override {
    if ((live_ >> number & 1) == 0) return {past_any_program};
    return {index_of_[warps_[number].head.entry], warps_[number].head.lanes};
  }

  void issue(unsigned number, Cycle /*now*/, isa::Step& step) override {
    Warp& warp = warps_[number];
    const StepPayload payload = warp.head.payload;
    const bool arrives = payload == StepPayload::Barrier || payload == StepPayload::Arrival;
    if (payload == StepPayload::Access) get_access(warp.reader, step.access);
    if (payload == StepPayload::BulkRead || payload == StepPayload::BulkWrite) {
      get_ranges(warp.reader, ranges_);
      using Route = isa::BulkCopy::Route;
      step.bulk = {ranges_, payload == StepPayload::BulkWrite ? Route::Store : Route::Load};
    }
    warp.arrivals += arrives ? 1 : 0;

    const isa::WarpMask self = isa::WarpMask{1} << number;
    if (!advance(warp)) {
      live_ &= ~self;
      step.outcome = isa::Outcome::Exits;
      step.woken = release();
      return;
    }
    step.next = position(number);
    if (!arrives) return;
    if (payload == StepPayload::Barrier) waiting_ |= self;
    step.woken = release() & ~self;
    if ((waiting_ & self) != 0) step.outcome = isa::Outcome::Waits;
  }

  isa::WarpMask complete(std::uint32_t /*completion*/, Cycle /*now*/) override { return 0; }

  const unsigned sm;

 private:
  static constexpr std::uint32_t past_any_program = 0xffffffff;

  struct Warp {
    SpoolReader reader;
    StepHead head;  ///< Of the instruction to issue next.
    std::uint64_t arrivals = 0;
  };

  static bool advance(Warp& warp) {
    if (warp.reader.at_end()) return false;
    warp.head = get_head(warp.reader, warp.head);
    return true;
  }

  /// A trace does not say which barrier is meant, so a warp waits until every live one has arrived as often as itself.
  /// Whatever the trace holds, the warp with the fewest arrivals can go on.
  isa::WarpMask release() {
    if (waiting_ == 0) return 0;
    std::uint64_t fewest = never;
    for_each_bit(live_, [&](unsigned number) { fewest = std::min(fewest, warps_[number].arrivals); });
    isa::WarpMask released = 0;
    for_each_bit(waiting_, [&](unsigned number) {
      if (warps_[number].arrivals == fewest) released |= isa::WarpMask{1} << number;
    });
    waiting_ &= ~released;
    return released;
  }

  const std::vector<std::uint32_t>& index_of_;
  std::vector<Warp> warps_;
  isa::WarpMask live_ = 0, waiting_ = 0;
  std::vector<isa::BulkRange> ranges_;
};

Replay::Replay(std::string path, const config::GpuConfig& gpu) : path_(std::move(path)), gpu_(gpu) {
  LineReader lines{path_};
  header_ = read_header(lines, gpu_);
}

Replay::~Replay() = default;

const OrderedCode* Replay::load(TracedCode& code, const KeepReading& keep_reading) {
  LineReader lines{path_};
  header_ = read_header(lines, gpu_);
  if (!read_body(lines, header_, gpu_, code, recording_, keep_reading)) return nullptr;
  if (recording_.steps.size() == 0) lines.refuse("this kernel has no instructions");
  resident_.resize(gpu_.sm.count);
  return layout_ = &code.layout(header_.architecture);
}

isa::Block& Replay::start_block(std::uint64_t index, unsigned sm) {
  return *resident_[sm].emplace_back(std::make_unique<Block>(*this, index, sm));
}

void Replay::end_block(isa::Block& block) {
  std::erase_if(resident_[static_cast<Block&>(block).sm], [&](const auto& owned) { return owned.get() == &block; });
}

}  // namespace warpsight::trace
