#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/base/pool.h"
#include "engine/trace/recording.h"

namespace warpsight::trace {

/// A resident block, whose warps follow their recordings and wait for each other as those say.
class ReplayedBlock final : public isa::Block {
 public:
  struct Place {
    std::uint64_t cluster = 0;
    unsigned rank = 0, sm = 0;
  };

  /// `index_of` is OrderedCode's. It and `steps` outlive this.
  ReplayedBlock(const Spool& steps, std::span<const Extent> warps, const std::vector<std::uint32_t>& index_of,
                const Place& placed);

  const Place place;

  isa::Position position(unsigned number) override;
  void issue(unsigned number, Cycle now, isa::Step& step) override;
  isa::WarpMask complete(std::uint32_t completion, Cycle now) override;

  // The rest is for the edges of windows. What returns warps has woken them.
  std::vector<MbarrierUse> sent;  ///< To other blocks, since the last edge.
  isa::WarpMask update(const MbarrierUse& use);

  /// How many of the cluster's barriers all its live warps have arrived at.
  std::uint64_t cluster_arrivals() const;
  bool awaits_cluster() const { return at_cluster_ != 0; }
  isa::WarpMask pass_cluster_barriers(std::uint64_t count);

  /// Whether nothing more can happen in it, unless another block signals it.
  bool is_still() const { return (live_ & ~waiting()) == 0 && transfers_under_way_ == 0 && sent.empty(); }
  isa::WarpMask give_up_mbarriers();
  isa::WarpMask give_up_barriers();

 private:
  struct Warp {
    SpoolReader reader;
    StepHead head;  ///< Of the instruction to issue next.
    std::uint64_t unnamed_arrivals = 0, cluster_arrivals = 0;
  };

  struct NamedBarrier {
    std::uint32_t arrived = 0, needed = 0;  ///< In warps. It needs all that live, if 0.
    isa::WarpMask waiting = 0;
  };

  struct Mbarrier {
    std::int64_t count = 0, pending = 0, bytes = 0;
    bool odd = false;  ///< The phase that is under way.
    isa::WarpMask waiting = 0;
  };

  static bool advance(Warp& warp);
  isa::WarpMask waiting() const { return at_unnamed_ | at_named_ | at_mbarriers_ | at_cluster_; }
  void start_copy(SpoolReader& reader, isa::Step& step);
  void use_mbarriers(unsigned number, isa::Step& step);
  std::uint32_t when_done(std::vector<MbarrierUse> uses);
  void arrive(unsigned number, bool waits);
  isa::WarpMask release_barriers();

  const std::vector<std::uint32_t>& index_of_;
  std::vector<Warp> warps_;
  isa::WarpMask live_ = 0, at_unnamed_ = 0, at_named_ = 0, at_mbarriers_ = 0, at_cluster_ = 0;
  std::array<NamedBarrier, BarrierUse::unnamed> named_{};
  std::map<std::uint32_t, Mbarrier> mbarriers_;  ///< By offset. One that the trace does not initialize holds nobody.
  Table<std::vector<MbarrierUse>> transfers_;    ///< What each does as it ends.
  unsigned transfers_under_way_ = 0;
  TracedCopy copy_;
  std::vector<MbarrierUse> uses_;
};

}  // namespace warpsight::trace
