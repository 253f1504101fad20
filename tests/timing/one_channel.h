#pragma once

#include "tests/timing/rig.h"

namespace warpsight::testing {

using Settings = std::vector<std::string>;

/// One channel and one slice with plain mappings, so that a test can say where a line goes.
inline Settings one_channel(const Settings& more = {}) {
  Settings all{"sm.count=1",           "dram.channels=1",     "l2.slices_per_channel=1",
               "l2.partitions=1",      "l2.size=1MiB",        "dram.mapping=interleaved",
               "dram.banks=4",         "dram.row_bytes=1024", "dram.refresh_ns=0",
               "dram.row_idle_ns=1e6", "clock.core_mhz=1000", "l1.indexing=modulo",
               "l2.indexing=modulo"};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

inline constexpr Bytes next_row_of_bank = 4096;

inline Script reads_in_turn(std::initializer_list<unsigned> lines) {
  Script script;
  for (const unsigned line : lines) script.load(1, strided(data + Bytes{line} * 128)).use(1);
  return script;
}

}  // namespace warpsight::testing
