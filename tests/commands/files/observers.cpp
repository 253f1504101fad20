// A plug-in with an observer at each level, which counts something that the chip counts too.

#include "engine/api/observers.h"

namespace warpsight::timing {
namespace {

struct Warps : WarpObserver {
  explicit Warps(PolicyContext& context)
      : issues(context.metrics, "issued", "instructions", ""),
        loads(context.metrics, "loads", "instructions", "", {by_instruction}),
        tally(context.tally) {}
  void issued(const WarpState& warp, Cycle /*now*/) override { tally.add(issues, warp.origin); }
  void accessed(const WarpState& warp, const isa::Access& access, Cycle /*now*/) override {
    if (warp.next.kind == isa::Kind::Load && access.space == isa::Space::Global) tally.add(loads, warp.origin);
  }
  Counter issues, loads;
  Tally& tally;
};

struct First : L1Observer {
  explicit First(PolicyContext& context) : sectors(context.metrics, "sectors", "sectors", ""), tally(context.tally) {}
  void accessed(const CacheAccess& access, bool /*hit*/) override {
    if (access.kind == AccessKind::Load) tally.add(sectors, access.origin, count_sectors(access.sectors));
  }
  Counter sectors;
  Tally& tally;
};

struct Second : L2Observer {
  explicit Second(PolicyContext& context)
      : sectors(context.metrics, "write_sectors", "sectors", ""), tally(context.tally) {}
  void accessed(const CacheAccess& access, bool /*hit*/) override {
    if (access.kind == AccessKind::Store && !access.forwarded)
      tally.add(sectors, access.origin, count_sectors(access.sectors));
  }
  Counter sectors;
  Tally& tally;
};

struct Channels : DramObserver {
  explicit Channels(PolicyContext& context) : hits(context.metrics, "row_hits", "accesses", ""), tally(context.tally) {}
  void served(const DramAccess& access, bool row_was_open, Cycle /*start*/) override {
    tally.add(hits, access.origin, row_was_open ? 1 : 0);
  }
  Counter hits;
  Tally& tally;
};

const Registration<WarpObserver, Warps> warps{"warps", ""};
const Registration<L1Observer, First> first{"first", ""};
const Registration<L2Observer, Second> second{"second", ""};
const Registration<DramObserver, Channels> channels{"channels", ""};

}  // namespace
}  // namespace warpsight::timing
