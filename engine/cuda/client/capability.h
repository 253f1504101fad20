#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/cuda/builds.h"
#include "engine/cuda/client/connection.h"

namespace warpsight::cuda::client {

/// The compute capability that the program is told. It is the simulated GPU's, unless the program lacks the PTX of the
/// code that such a card would run: then it is that of the nearest PTX, so that host and device code agree.
class Capability {
 public:
  /// The program's own fat binaries, which it may use at any time.
  void add(const void* image) { registered_.push_back(image); }
  void remove(const void* image) { std::erase(registered_, image); }

  /// The program asks, so the answer holds from now on.
  unsigned tell(Connection& connection);
  /// What the simulator is to pick the PTX of `image` for.
  unsigned for_loading(Connection& connection, const void* image, const std::string& file);

 private:
  /// A source file's builds, and the fat binary that has them.
  struct Source {
    Builds builds;
    const void* image = nullptr;
  };

  std::vector<Source> registered_sources() const;
  void choose(unsigned of_gpu, const std::vector<Source>& loading);
  void explain(Connection& connection, const Builds& builds, const std::string& file);

  std::vector<const void*> registered_;
  std::vector<std::pair<Builds, Target>> running_;  ///< Those that were loaded before the program asked.
  std::optional<unsigned> chosen_;
  bool told_ = false, explained_ = false;
};

}  // namespace warpsight::cuda::client
