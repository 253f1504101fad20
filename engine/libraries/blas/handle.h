#pragma once

#include <map>
#include <mutex>

#include "engine/libraries/blas/launch.h"

namespace warpsight::libraries::blas {

struct Handle {
  /// Sets alpha or beta, from where the pointer mode says.
  void set_factor(Problem& problem, Role role, const void* factor, Element type) const {
    problem.set_factor(role, factor, type, pointers_on_device);
  }
  bool allows_tf32() const;

  /// With the caller's workspace, or else one of the handle's own for this stream.
  Queue queue();
  /// Computes with a workspace only if the problem gains from one, so that most programs are spared its allocation.
  void run(const Problem& problem);

  Gpu gpu;
  Stream stream = nullptr;
  bool pointers_on_device = false;
  int math_mode = 0, atomics_mode = 0, sm_target = 0;
  std::optional<Workspace> given_workspace;
  std::mutex mutex;  ///< For the next, since threads may share a handle whose settings they leave alone.
  std::map<unsigned long long, Address>
      own_workspaces;  ///< By the stream's number, since its handle may be used again.
};

template <class Body>
Status with_handle(Handle* handle, const Body& body) {
  return handle == nullptr ? Status::NotInitialized : guarded([&] { body(*handle); });
}

}  // namespace warpsight::libraries::blas
