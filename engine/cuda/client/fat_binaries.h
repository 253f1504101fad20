#pragma once

#include <string>
#include <vector>

#include "engine/cuda/builds.h"
#include "engine/cuda/protocol.h"

// Code as the program gives it to CUDA: PTX, a cubin, a fat binary or its wrapper, of which it passes only the start.

namespace warpsight::cuda::client {

std::vector<std::byte> image_bytes(const void* image);

/// Those of each source file that has PTX, from the headers alone.
std::vector<Builds> builds_with_ptx(const void* image);

/// The path of the executable or library that `address` lies in.
std::string file_holding(const void* address);

/// Whether a file of this name is one of NVIDIA's libraries of kernels, which Warpsight does not run.
bool is_closed_library(std::string_view name);

/// Makes a fat binary of our own, for the simulator to read.
class FatBinaryWriter {
 public:
  /// `options` is the assembler's command line.
  void add(std::uint16_t kind, protocol::Payload payload, std::string_view options = {});
  std::vector<std::byte>& bytes() { return bytes_; }

 private:
  std::vector<std::byte> bytes_ = empty();

  static std::vector<std::byte> empty();
};

}  // namespace warpsight::cuda::client
