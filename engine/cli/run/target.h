#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/device/device.h"

// A kind of thing that `run` can run is one file: a class derived from Target and one TargetRegistration.

namespace warpsight::cli {

struct TargetRequest {
  std::vector<std::string> words;  ///< TARGET and its arguments.
  std::string nvcc_flags;
  device::Device& device;
  std::string save_folder;
  bool functional = false;  ///< From --functional.
  bool captured = false;    ///< From --capture.

  const std::string& path() const { return words.front(); }
  /// For a kind that takes none. Throws InputError.
  void refuse_arguments(std::string_view kind) const;
};

/// Its constructor takes the TargetRequest, and finds whatever is wrong with the input, as the log is made after it.
class Target {
 public:
  virtual ~Target() = default;

  /// Returns the program's own exit status, or 0 if there is no program or the device's run ended early.
  virtual int run() = 0;
};

struct TargetKind {
  bool (*recognizes)(const std::string& path);
  std::unique_ptr<Target> (*open)(const TargetRequest& request);
};

std::vector<TargetKind>& target_kinds();

/// T has a `static bool recognizes(const std::string& path)`.
template <class T>
struct TargetRegistration {
  TargetRegistration() {
    target_kinds().push_back({&T::recognizes, [](const TargetRequest& request) -> std::unique_ptr<Target> {
                                return std::make_unique<T>(request);
                              }});
  }
};

/// What no kind recognizes is a command. Throws InputError.
std::unique_ptr<Target> open_target(const TargetRequest& request);

}  // namespace warpsight::cli
