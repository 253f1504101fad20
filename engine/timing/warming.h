#pragma once

#include <cstdint>
#include <vector>

#include "engine/base/units.h"

// What launches that were not timed have left in the caches.

namespace warpsight::timing {

struct LineUse {
  enum class Way : std::uint8_t { Read, Write, Atomic, Constant, Copy };

  Address address = 0;
  std::uint8_t sectors = 0;  ///< A bit for each. One that is written is taken to be written whole.
  Way way = Way::Read;
  std::uint8_t partition = 0;  ///< Of the SM.
  bool streaming = false;      ///< The program asked that it be evicted first.
};

struct CodeUse {
  Address address = 0;
  std::uint64_t instructions = 0;
  std::uint64_t sms = 0;            ///< It ran on the first so many.
  std::vector<std::uint8_t> lines;  ///< Not 0 for each that ran.
};

}  // namespace warpsight::timing
