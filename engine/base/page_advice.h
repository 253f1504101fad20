#pragma once

#include <cstdint>

namespace warpsight {

/// For managed memory. In the order of cudaMemoryAdvise, with the host and the device apart.
enum class PageAdvice : std::uint8_t {
  ReadMostly,
  NotReadMostly,
  PreferDevice,
  PreferHost,
  PreferNeither,
  AccessedByDevice,
  NotAccessedByDevice,
};

}  // namespace warpsight
