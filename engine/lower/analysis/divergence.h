#pragma once

#include <vector>

#include "engine/lower/analysis/liveness.h"

namespace warpsight::lower {

/// For each block that branches, where its paths meet again, or `absent`. Lanes that are bound for another `exit` than
/// the rest are not waited for.
std::vector<BlockId> find_joins(const Routine& routine, const Graph& graph);

/// What may differ between the lanes of a warp. Only timing depends on it.
struct Divergence {
  Divergence(const Routine& routine, const Graph& graph, const Liveness& liveness);

  std::vector<BlockId> joins;
  std::vector<bool> varying;  ///< By register.
  std::vector<bool> splits;   ///< By block: lanes may leave it by different ways.
  std::vector<bool>
      partial;  ///< By block: other lanes of the warp may be running other code, or another trip of a loop.
};

/// Whether all of a warp's lanes come to the same collective instructions, so that none has to meet lanes at another.
bool meets_whole_at_collectives(const Routine& routine, const Graph& graph, const Liveness& liveness);

/// Whether the special register `name` is the same for a whole warp.
bool is_uniform_special(std::string_view name);

}  // namespace warpsight::lower
