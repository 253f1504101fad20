#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include "engine/cuda/server/channel.h"
#include "engine/device/device.h"

namespace warpsight::cuda {

/// Receives what engine/cuda/notice.h describes, and reports each text once.
class Notices {
 public:
  explicit Notices(const Listener& sessions);

  void add_interests(std::vector<pollfd>& interests) const;
  /// Never blocks. Throws InputError for a failure.
  void serve(device::Device& device);

 private:
  struct Sender {
    Socket socket;
    std::string message;
  };

  void report(const std::string& message, device::Device& device);

  Listener listener_;
  std::list<Sender> senders_;
  std::set<std::string> told_;
};

}  // namespace warpsight::cuda
