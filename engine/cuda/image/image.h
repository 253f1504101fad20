#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::cuda {

/// For each thread, by mangled kernel name.
using RegisterCounts = std::map<std::string, std::uint32_t, std::less<>>;

/// What the simulator takes from the code that a program gives to CUDA.
struct Image {
  struct Ptx {
    std::string source;  ///< The file that it was compiled from, if the fat binary says.
    std::string text;
  };

  std::vector<Ptx> texts;  ///< To be linked. Empty if there is only machine code.
  RegisterCounts registers;
  std::vector<unsigned> machine_code;  ///< The architectures that it has cubins for.
};

/// Reads PTX, a cubin, or fat binary containers one after another. From each container it takes what suits a GPU of
/// `architecture` best. Throws InputError, which names `file`, if they are damaged.
Image read_image(std::string_view bytes, unsigned architecture, const std::string& file);

/// Empty if `cubin` is not one that we can read.
RegisterCounts read_register_counts(std::string cubin);

}  // namespace warpsight::cuda
