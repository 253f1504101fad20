#pragma once

#include <filesystem>

#include "engine/cli/run/target.h"
#include "support/process.h"

namespace warpsight::cli {

/// The running `warpsight` itself.
std::filesystem::path own_executable();
/// Where the stand-ins for CUDA's libraries are.
std::filesystem::path client_library_folder();

/// A command that uses CUDA.
class ProgramTarget final : public Target {
 public:
  explicit ProgramTarget(const TargetRequest& request);

  int run() override;

 private:
  device::Device& device_;
  Invocation command_;
};

}  // namespace warpsight::cli
