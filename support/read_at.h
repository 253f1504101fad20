#pragma once

#include <cstring>

namespace warpsight {

/// The value that lies at `place`, which need not be aligned.
template <class T>
T read_at(const void* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

}  // namespace warpsight
