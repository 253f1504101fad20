#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::log {

struct InstructionInfo;
struct ProgramInfo;

/// One cause of slowness taken away, in the timing alone: the program computes what it always does. A finding names
/// one as its cure, and `run --ideal` simulates it.
struct Ideal {
  enum class Kind : std::uint8_t {
    Coalesced,
    NoConflicts,
    NoContention,
    L1Hits,
    L2Hits,
    HalfBytes,
    InFlight,
    Registers,
    FullWarps,
    Parallel,
    SinglePrecision,
    FastMath,
    Free,
    Prefetched,
    MoreBlocks,
    MoreWarps,
    Balanced,
    Fused,
    Resident,
  };

  struct Place {
    std::string file;  ///< A whole path, or its last parts.
    std::uint32_t line = 0;

    bool operator==(const Place&) const = default;
  };

  /// With Kind::InFlight a warp waits for one load in so many, and with Kind::FastMath it runs one instruction in so
  /// many.
  static constexpr double loads_in_flight = 8, fast_math_gain = 10;

  Kind kind = Kind::Free;
  std::vector<Place> places;  ///< If there are none, it is for every line.
  double factor = 1;          ///< Only for Kind::MoreWarps.

  /// By its line of the source, or of the PTX.
  bool is_for(const ProgramInfo& program, const InstructionInfo& instruction) const;
  /// As `--ideal` takes it: "coalesced@spmv.cu:18,20" or "more_warps=8".
  std::string text() const;
  /// "perfect coalescing at spmv.cu:18".
  std::string description() const;
};

struct IdealKind {
  std::string_view name;
  std::string_view description;  ///< To follow "with".
  bool has_lines = true;         ///< If not, it is for a whole launch.
};

/// In the order of Ideal::Kind.
std::span<const IdealKind> ideal_kinds();

/// Begins the warning that the log of such a run holds.
inline constexpr std::string_view ideal_notice = "these times are of a what-if, and no real GPU's: it ran with ";

/// Reads what Ideal::text writes. Throws InputError.
Ideal parse_ideal(std::string_view text);

}  // namespace warpsight::log
