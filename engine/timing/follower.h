#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/isa/grid.h"
#include "engine/timing/sm/operation.h"
#include "engine/timing/sm/warp.h"
#include "logformat/schema/records.h"

namespace warpsight::timing {

/// Follows one block, and records its copies, products, mbarriers and waits as spans. It changes no timing.
class Follower {
 public:
  /// Whether a program has any such work.
  static bool suits(const DecodedProgram& program);

  /// `whole` has the block's kernel, SM, index and first cycle. `out` and `source` must outlive the call to `end`.
  Follower(const log::PipelineSpan& whole, unsigned warps, isa::Block& source, std::vector<log::PipelineSpan>& out);

  /// Before the instruction is carried out.
  void issues(const Warp& warp, Cycle now);
  void starts(const Warp& warp, OperationIndex id, const Operation& operation, const isa::Step& step);
  /// When the product that was started last reaches the tensor core.
  void product_begins(Cycle cycle);
  /// Before the source hears of it.
  void ends(const Warp& warp, OperationIndex id, const Operation& operation, Cycle now);
  /// Records what the source has reported so far.
  void catch_up();
  void end(Cycle now);

 private:
  using Span = log::PipelineSpan;

  struct FollowedWarp {
    std::uint32_t instruction = log::none;  ///< That it issued last.
    std::optional<Span> phase_wait;
    std::uint32_t kinds = 0;
    std::uint64_t copied = 0;  ///< By `cp.async`, since it last had those signal an mbarrier.
  };
  /// A group, or a copy that is in none.
  struct Flight {
    Span span;
    std::vector<OperationIndex> operations;
  };

  Span span_of(Span::Kind kind, std::uint32_t warp, Cycle from) const;
  void record(Span span, Cycle to);
  void record_hold(const Warp& warp, Cycle now);
  void hear(const isa::MbarrierLog::Event& event);
  Span* signalled_phase(std::uint32_t barrier, Cycle now);

  Span whole_;
  std::vector<Span>& out_;
  isa::MbarrierLog heard_;
  std::vector<FollowedWarp> warps_;
  std::vector<Flight> flights_;
  std::map<std::uint32_t, Span> phases_;            ///< The open one of each mbarrier.
  std::map<std::uint32_t, std::uint32_t> targets_;  ///< The mbarrier of each completion.
  Span last_arrival_;
};

}  // namespace warpsight::timing
