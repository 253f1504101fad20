#pragma once

#include <map>

#include "logformat/schema/catalog.h"
#include "logformat/schema/queries.h"
#include "logformat/store/codec.h"

// When a log has no room for each launch's counts, the later launches of one program in one stream form a pool, whose
// counts are stored under the first of them.

namespace warpsight::log {

class LaunchPools {
 public:
  /// Returns the launch that it is counted with, which may be itself.
  std::uint32_t add(const KernelInfo& kernel);
  /// Its last counts come with the next sample.
  void end(std::uint32_t id) { ended_.push_back(id); }

  bool empty() const { return firsts_.empty(); }
  /// With each pool's counts summed, and without the detail.
  Sample pooled(const Sample& sample);

  template <class Coder>
  friend void wire_fields(Coder& coder, LaunchPools& it) {
    coder(it.firsts_, it.holders_, it.ended_);
  }

 private:
  std::uint32_t holder_of(std::uint32_t id) const;
  SparseRow pooled(const SparseRow& row) const;

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> firsts_;  ///< By program and stream.
  std::map<std::uint32_t, std::uint32_t> holders_;
  std::vector<std::uint32_t> ended_;
};

/// Shares each pool's counts out among its launches, by the cycles that they spent in `range`. Sums stay exact.
SparseRow share_out_pools(SparseRow counts, const Catalog& catalog, Range range);

}  // namespace warpsight::log
