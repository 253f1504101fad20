#pragma once

#include <map>
#include <mutex>

#include "engine/check/code/roots.h"

namespace warpsight::check {

/// What one instruction does to memory, or to its order.
struct Use {
  bool accesses = false;
  Verb verb = Verb::Load;     ///< A copy loads and stores, and has the verb of its destination.
  Space space = Space::None;  ///< Generic for a copy, which uses two.
  Engine engine = Engine::Thread;
  Reach reach = Reach::None;
  bool acquires = false, releases = false;
  bool observes = false;     ///< It is atomic and gives the thread a value, which may be a flag's.
  bool bypasses_l1 = false;  ///< So it needs no fence to see what another block has released.
  bool by_whole_warp = false;
  /// A store like `x = c ? y : x`. Where it changes nothing, it stands for one that is not made.
  bool may_write_back = false;
  bool is_fence = false;
  bool fences_proxy = false;  ///< For shared memory.
  bool is_relaxed = false;
  bool awaits_only_reads = false;
  /// For a barrier: until the next one for all, the accesses to shared memory cannot meet.
  bool is_quiet_after = false;
  Span shared_limit = everywhere;  ///< The arrays that its address in shared memory is made from.

  bool may_use_shared() const { return accesses && (is_shared(space) || space == Space::Generic); }
  bool may_use_global() const { return accesses && (space == Space::Global || space == Space::Generic); }
};

/// What the checks work out from a kernel's code, once.
class KernelFacts {
 public:
  explicit KernelFacts(const lower::Program& program);

  /// It is there only while the kernel's module is.
  const lower::Program& program() const { return program_; }
  const lower::Operation& last_operation(u32 instruction) const {
    return program_.instructions[instruction].operations.back();
  }
  Location line_of(u32 instruction) const { return {files_[lines_[instruction].file], lines_[instruction].line}; }
  /// See `find_roots`.
  const Roots& roots(const std::vector<u32>& pointers) const;
  /// Whether a `wgmma`'s results may be read while it is under way.
  bool may_read_sums_early() const;

  std::string name;  ///< Demangled.
  std::vector<Use> uses;
  std::vector<u32> accesses;       ///< The instructions that access memory.
  u32 narrowest_shared_write = 4;  ///< In bytes, and no more than that.
  bool is_quiet_at_start = false;
  bool has_release = false;  ///< A fence, or an access that releases.
  bool has_collectives = false, has_cluster_barrier = false;
  bool reads_through_proxy = false;  ///< By a bulk copy or `wgmma`, from shared memory.

 private:
  void find_loads_that_may_race();
  void find_shared_limits();
  bool may_write_back(u32 store) const;
  bool is_quiet_from(u32 first) const;

  const lower::Program& program_;
  Flow flow_;
  std::vector<std::string> files_;
  std::vector<lower::SourcePoint> lines_;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<u32>, Roots> roots_;
  mutable std::optional<bool> may_read_sums_early_;
};

}  // namespace warpsight::check
