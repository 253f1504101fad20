#pragma once

#include <map>

#include "engine/timing/gpu.h"

namespace warpsight::timing {

/// Which lines are the host's or managed. All others are the GPU's own.
class MemoryMap {
 public:
  struct Stretch {
    LineNumber first = 0, end = 0;
    Residence residence = Residence::Device;
  };

  void add(Residence residence, Address address, Bytes bytes) {
    if (residence == Residence::Device) {
      device_bytes_ += own_[address] = bytes;
    } else if (bytes != 0) {
      others_[line_of(address)] = {line_of(address), line_of(address + bytes - 1) + 1, residence};
    }
  }

  /// Returns whether any line has changed its kind.
  bool remove(Address address) {
    const auto own = own_.extract(address);
    if (own) device_bytes_ -= own.mapped();
    return !own && others_.erase(line_of(address)) != 0;
  }

  /// The longest stretch around the line that is all the GPU's own, or else its allocation.
  Stretch find(LineNumber line) const {
    const auto next = others_.upper_bound(line);
    const Stretch before = next == others_.begin() ? Stretch{} : std::prev(next)->second;
    return line < before.end ? before : Stretch{before.end, next == others_.end() ? first_local_line : next->first};
  }

  Bytes device_bytes() const { return device_bytes_; }
  void serialize(Archive& archive) { archive(others_, own_, device_bytes_); }

 private:
  std::map<LineNumber, Stretch> others_;
  std::map<Address, Bytes> own_;
  Bytes device_bytes_ = 0;
};

}  // namespace warpsight::timing
