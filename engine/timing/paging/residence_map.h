#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/api/paging.h"

namespace warpsight::timing {

/// One allocation's planes of the address maps: where its pages live, and where they fault.
class ResidenceMap {
 public:
  /// Gives the number of the first.
  static std::uint32_t add_planes(MetricRegistry& metrics);

  ResidenceMap() = default;
  ResidenceMap(BufferId buffer, Address address, Bytes bytes, Cycle now);

  void note_change(const PageBlock& block, std::span<const Page> before, Cycle now);
  void note_fault(AddressRange page);
  /// Appends a frame, unless all its counts are 0.
  void end_sample(std::uint32_t first_plane, Cycle now, std::vector<log::AddressFrame>& frames);

  void serialize(Archive& archive) { archive(buffer_, address_, bytes_, row_bits_, rows_, since_, levels_, counts_); }

 private:
  enum Plane : std::uint8_t { on_device, on_host, faults, planes };

  void add_sectors(std::span<std::uint64_t> rows, AddressRange range, std::int64_t times) const;
  std::span<std::uint64_t> plane_of(std::vector<std::uint64_t>& all, Plane plane) const {
    return std::span{all}.subspan(std::size_t{plane} * rows_, rows_);
  }
  void count_until(Cycle now);

  BufferId buffer_ = no_buffer;
  Address address_ = 0;
  Bytes bytes_ = 0;
  std::uint32_t row_bits_ = 0, rows_ = 0;
  Cycle since_ = 0;
  std::vector<std::uint64_t> levels_;  ///< Sectors in each place now, by plane and row.
  std::vector<std::uint64_t> counts_;  ///< Of this sample up to `since_`, likewise.
};

}  // namespace warpsight::timing
