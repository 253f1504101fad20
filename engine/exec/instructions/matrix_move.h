#pragma once

#include "engine/exec/memory/access.h"

namespace warpsight::exec {

/// The details of `ldmatrix` and `stmatrix`. Lane 8 * N + R has the address of row R of matrix N.
struct MatrixMove {
  std::vector<Ref> matrices;
  Pointer pointer;
  Window window = Window::Shared;
  bool transposes = false;
};

void load_matrices(const Op& op, Context& context, LaneMask lanes);

}  // namespace warpsight::exec
