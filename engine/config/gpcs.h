#pragma once

#include <vector>

#include "engine/config/gpu_config.h"

// Which SMs belong together. A GPC is made of whole pairs of SMs (TPCs), so GPCs can differ in size by a pair.

namespace warpsight::config {

/// Each SM's GPC. Neighbouring numbers are in different GPCs, as the SMs are that get neighbouring blocks on a card.
std::vector<unsigned> gpc_of_each_sm(const SmConfig& sm);

/// For each GPC, the SMs that can hold the blocks of a cluster of that size.
std::vector<std::vector<unsigned>> sms_for_clusters(const SmConfig& sm, std::uint64_t blocks_in_cluster);

/// How many such clusters the chip holds at once.
std::uint64_t resident_clusters(const SmConfig& sm, std::uint64_t blocks_in_cluster, unsigned blocks_per_sm);

}  // namespace warpsight::config
