#pragma once

#include <functional>
#include <string_view>

#include "engine/base/units.h"

namespace warpsight::device {

class Device;

/// Whoever watches a run: it shows progress, and may pause or stop it.
class Supervisor {
 public:
  /// Called before each step, and now and then while the GPU waits for the host. It may block, and may call
  /// Device::stop. Returns the cycle that the next step must not pass.
  virtual Cycle attend(Device& device) = 0;

  /// A message for the user, without a final newline.
  virtual void tell(std::string_view text) = 0;
  /// The program is about to go on, and may write to the terminal.
  virtual void make_way() = 0;
  /// Gives a way to ask, while `attend` blocks, whether the program has died or failed. An empty one takes it back.
  virtual void follow_program(const std::function<bool()>& /*has_failed*/) {}

 protected:
  ~Supervisor() = default;
};

}  // namespace warpsight::device
