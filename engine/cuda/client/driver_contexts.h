#pragma once

#include <array>

#include "engine/base/units.h"
#include "engine/cuda/client/handles.h"

namespace warpsight::cuda::client {

/// A CUcontext. What was made while it was current names it as its owner, and goes when it is destroyed.
struct DriverContext {
  struct Settings {
    unsigned flags = 0;
    std::array<Bytes, 6> limits{1_KiB, 1_MiB, 8_MiB, 2, 2048, 64};  ///< By abi::Limit.
    std::optional<Bytes> l2_set_aside;  ///< The last limit, which is the GPU's own until it is set.
    int cache_preference = 0;

    /// Fails for flags that CUDA does not have.
    void set_flags(unsigned chosen);
  };

  std::uint64_t id = 0;
  bool active = false;  ///< A destroyed one is kept, since it may still be current in some thread.
  Settings settings;
};

/// A process's contexts, and the stack of them that each thread has.
class DriverContexts {
 public:
  /// It becomes current.
  DriverContext& create(unsigned flags);
  /// Fails with InvalidContext for a handle that was never one.
  DriverContext& at(const DriverContext* handle) const;
  bool any_active() const;

  DriverContext& primary() const { return *primary_; }
  void retain_primary();
  /// Returns whether that was the last reference.
  bool release_primary();
  /// Makes the primary context current and active, as the runtime does by itself.
  void bind_primary();

  /// Null if there is none.
  static DriverContext* top();
  static void push(DriverContext& context);
  static DriverContext& pop();
  static void replace_top(DriverContext* context);

  /// The one that a call works in. A call of the runtime binds the primary context if need be; the driver's fail.
  DriverContext& current();
  /// For a call that can do without one.
  DriverContext& current_or_primary() const { return top() != nullptr ? *top() : primary(); }

 private:
  Handles<DriverContext> contexts_;
  std::uint64_t last_id_ = 0;
  DriverContext* primary_ = contexts_.add({++last_id_});
  unsigned primary_references_ = 0;
  bool runtime_has_reference_ = false;
};

}  // namespace warpsight::cuda::client
