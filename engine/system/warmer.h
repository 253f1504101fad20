#pragma once

#include <memory>
#include <unordered_map>

#include "engine/exec/machine.h"
#include "engine/exec/tracking.h"
#include "engine/timing/gpu.h"

namespace warpsight::sys {

/// Keeps what untimed launches have touched, and puts it into the caches only when a timed launch can tell. By then
/// most of it would have been evicted again, and costs nothing.
class Warmer {
 public:
  Warmer(const config::GpuConfig& config, timing::Gpu& gpu);

  /// For a launch that is about to run with no timing.
  std::unique_ptr<exec::Tracking> track(const exec::Launch& launch);
  /// Once it has ended.
  void keep(const exec::Launch& launch, exec::Tracking& tracking);
  void warm_caches();
  /// In place of `keep`, for a launch that is to warm nothing: only managed memory comes to the GPU.
  void move_pages(const exec::Footprint& footprint);
  bool would_fault(const exec::Footprint& footprint) const;

  /// Roughly how many of these lines L2 lacks, to judge by the footprints that this was given before, and by copies.
  std::uint64_t count_cold(const exec::Footprint& footprint);

  void serialize(Archive& archive);

 private:
  void keep_copies();
  void absorb(exec::Footprint&& footprint);

  const config::GpuConfig& config_;
  timing::Gpu& gpu_;
  std::uint64_t l2_lines_;
  std::uint64_t ordinal_ = 0;
  exec::Footprint pending_;
  std::size_t regions_after_trim_ = 0;
  std::vector<timing::CodeUse> pending_code_;  ///< Oldest first.

  std::uint64_t cold_lines_ = 0;                        ///< Of all footprints so far.
  std::unordered_map<Address, std::uint64_t> used_at_;  ///< By region: `cold_lines_` after its last use.
};

}  // namespace warpsight::sys
