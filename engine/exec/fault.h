#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/base/units.h"
#include "support/error.h"

namespace warpsight::exec {

/// The values are CUDA's error codes, which the runtime and the driver share.
enum class FaultKind : std::uint16_t {
  IllegalAddress = 700,
  Hang = 702,  ///< As when the card's watchdog ends a launch.
  Assertion = 710,
  StackOverflow = 714,
  IllegalInstruction = 715,
  Misaligned = 716,
  InvalidAddressSpace = 717,
  InvalidProgramCounter = 718,
  Trap = 719,
};

/// A guilty or waiting warp.
struct FaultSite {
  KernelId launch{};
  std::string kernel;  ///< Demangled.
  Dim3 block, thread;  ///< Indices; the thread is the first one concerned.
  unsigned sm = 0;
  unsigned warp = 0;  ///< In its block.
  std::uint32_t instruction = 0;
  Location line;
  std::string cause;  ///< Such as "4-byte store to 0x..., 12 bytes past the end of x", or what the warp waits for.

  std::string message() const;
};

struct Fault {
  FaultKind kind = FaultKind::Trap;
  Cycle cycle = 0;
  std::optional<Address> address;
  std::vector<FaultSite> sites;  ///< One, but for a hang.

  /// Lines of the form "FILE:LINE: cause (kernel, block, thread)", with no newline after the last.
  std::string message() const;
};

}  // namespace warpsight::exec
