#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/cuda/builds.h"

namespace warpsight::cuda {

/// For each thread, by mangled kernel name.
using RegisterCounts = std::map<std::string, std::uint32_t, std::less<>>;

/// What the simulator takes from the code that a program gives to CUDA.
struct Image {
  struct Ptx {
    std::string source;  ///< The file that it was compiled from, if the fat binary says.
    std::string text;
    std::string options;  ///< The assembler's command line.
  };

  std::vector<Ptx> texts;  ///< To be linked. Empty if there is only machine code.
  RegisterCounts registers;
  /// Of a part that has no PTX for the capability: see Builds::ptx_for. If none has any PTX, the last one's.
  std::optional<Builds> unsuited;
};

/// Reads PTX, a cubin, or fat binary containers one after another. From each container it takes what a program expects
/// on a GPU of this compute capability. Throws InputError, which names `file`, if they are damaged.
Image read_image(std::string_view bytes, unsigned capability, const std::string& file);

/// What the assembler recorded. Empty if the cubin is not one that we can read.
struct Cubin {
  RegisterCounts registers;
  std::string options;
};
Cubin read_cubin(std::string cubin);

}  // namespace warpsight::cuda
