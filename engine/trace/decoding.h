#pragma once

#include <string>

#include "engine/config/gpu_config.h"
#include "engine/isa/grid.h"
#include "engine/trace/fields.h"

namespace warpsight::trace {

/// Every Register that `decode` names is below this.
inline constexpr unsigned names_in_file = 256, register_names = 4 * names_in_file;

/// The part of an instruction line that is the same each time that it runs, and what follows from it.
struct DecodedLine {
  /// What the rest of the line holds, and what is done with it.
  enum class Role : std::uint8_t {
    Plain,
    Access,
    IgnoredAddresses,
    Bulk,
    Barrier,
    Arrival,
    Mbarrier,
    ClusterArrival,
    ClusterWait
  };

  isa::Instruction instruction;
  Role role = Role::Plain;
  unsigned bytes = 0;               ///< For each lane of an access, or each piece of a bulk copy.
  LaneMask addressing = all_lanes;  ///< The lanes whose addresses count.
  isa::BulkCopy::Route route = isa::BulkCopy::Route::Load;
  unsigned results = 0, sources = 0;  ///< As listed, which is also how their values follow.
  std::string listed;                 ///< "LDG.E R4, R2"
};

/// Reads from NDST through WIDTH. Throws InputError, also if no unit of `gpu` takes the opcode.
DecodedLine decode(Fields& fields, unsigned version, const config::GpuConfig& gpu);

}  // namespace warpsight::trace
