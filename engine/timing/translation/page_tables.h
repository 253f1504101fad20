#pragma once

#include <atomic>

#include "engine/timing/ideal_plan.h"
#include "engine/timing/paging/managed_memory.h"
#include "engine/timing/translation/memory_map.h"
#include "engine/timing/translation/shared_tlb.h"

namespace warpsight::timing {

/// What all SMs' Translators read at once, and so changes only while none runs.
struct PageTables {
  const PageSizes& sizes;
  const MemoryMap& memory;
  const ManagedMemory& managed;
  const SharedTlb& shared;
  const IdealPlans& ideals;
  alignas(64) std::atomic<bool> any_messages = false;  ///< Set when any Translator has some.
};

}  // namespace warpsight::timing
