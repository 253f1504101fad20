#pragma once

#include "engine/libraries/blas/plan.h"

namespace warpsight::libraries::blas {

/// That of the current context. It makes one current if need be.
Gpu current_gpu();

/// Memory for partial results, which is aligned to 16 bytes.
struct Workspace {
  Address address = 0;
  std::size_t bytes = 0;

  Workspace without_first(std::size_t skipped) const {
    return bytes > skipped ? Workspace{address + skipped, bytes - skipped} : Workspace{};
  }
};

/// Where a call's work goes.
struct Queue {
  Gpu gpu;
  Stream stream = nullptr;
  Workspace workspace;
};

void compute(const Problem& problem, const Queue& queue, Choice choice = {});

/// One of the measures of `count` elements, which are `vector.column` apart.
void measure(Method method, const Array& vector, std::int64_t count, const Array& result, const Queue& queue);

}  // namespace warpsight::libraries::blas
