#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "logformat/schema/records.h"
#include "logformat/store/wire.h"

// Address maps as they are stored. A batch is a list of *steps*, and a step has a frame for each buffer that was
// touched in it. A frame may lack its last planes, which are then all zeros. Decoders throw StoreError.

namespace warpsight::log {

WARPSIGHT_WIRE_FIELDS(AddressFrame, it.buffer, it.row_bits, it.first_row, it.rows, it.counts, it.from, it.to)

/// Sorted by buffer.
using AddressStep = std::vector<AddressFrame>;

/// Adds up the frames of each buffer. The sum does not depend on their order.
AddressStep sum_frames(std::vector<AddressFrame> frames);
/// Makes each row twice as wide.
void halve_rows(AddressFrame& frame);

void encode_step(const AddressStep& step, std::string& out);

/// A frame whose counts are still encoded, in bytes that must outlive it.
struct StoredFrame {
  AddressFrame head;  ///< With no counts.
  std::string_view planes;

  /// `counts` has `head.rows` places.
  void read_plane(std::uint32_t plane, std::span<std::uint64_t> counts) const;
  /// With the planes that it has, but no more than so many.
  AddressFrame read(std::size_t plane_count) const;
};

/// Takes one step off the front of `bytes`.
void take_step(std::string_view& bytes, std::vector<StoredFrame>& frames);

}  // namespace warpsight::log
