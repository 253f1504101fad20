#pragma once

#include <vector>

#include "engine/base/bits.h"
#include "engine/config/gpcs.h"
#include "engine/timing/dram/policies.h"

namespace warpsight::timing {

/// Who is wired to whom. Even GPCs and even channels make one partition, odd ones the other. Each slice has a twin in
/// the neighbouring channel, which keeps copies of its lines for the other partition's SMs. A last, odd channel has no
/// twin and serves both.
class Topology {
 public:
  Topology(const config::GpuConfig& config, CheckedMapping mapping)
      : mapping_(std::move(mapping)),
        clusters_(config::gpc_of_each_sm(config.sm)),
        slices_per_channel_(config.l2.slices_per_channel),
        twinned_channels_(config.l2.partitions == 2 ? config.dram.channels & ~1U : 0) {}

  const CheckedMapping& mapping() const { return mapping_; }
  const std::vector<unsigned>& clusters() const { return clusters_; }  ///< Of each SM.
  unsigned cluster_of(unsigned sm) const { return clusters_[sm]; }
  unsigned partition_of(unsigned sm) const { return cluster_of(sm) % 2; }
  bool has_twin(unsigned channel) const { return channel < twinned_channels_; }

  unsigned home_slice(const Place& place) const { return place.channel * slices_per_channel_ + place.slice; }

  /// A slice and its twin lie alike in their partitions.
  unsigned place_in_partition(unsigned slice) const {
    const unsigned channel = slice / slices_per_channel_;
    return (has_twin(channel) ? channel / 2 : channel - twinned_channels_ / 2) * slices_per_channel_ +
           slice % slices_per_channel_;
  }

  unsigned near_slice(const Place& place, unsigned partition) const {
    const unsigned channel = has_twin(place.channel) ? (place.channel & ~1U) | partition : place.channel;
    return channel * slices_per_channel_ + place.slice;
  }

 private:
  CheckedMapping mapping_;
  std::vector<unsigned> clusters_;
  unsigned slices_per_channel_, twinned_channels_;
};

}  // namespace warpsight::timing
