#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/launch_limits.h"
#include "engine/launch/npy.h"
#include "support/error.h"

// A launch file as it was written: checked for form, but not yet against the PTX or the GPU. Paths are resolved.

namespace warpsight::launch {

struct BufferEntry {
  enum class Fill : std::uint8_t { Constant, Iota, Random, File };

  std::string name;
  Location where;
  std::optional<Element> element;  ///< Only a file's may be left out, like its shape.
  std::vector<std::uint64_t> shape;
  Fill fill = Fill::Constant;
  Number constant = std::int64_t{0};
  std::optional<std::array<Number, 2>> range;
  std::optional<std::uint64_t> seed;
  std::string load, save;
};

/// Its lists have the outermost dimension first, and count elements. An empty one was left out.
struct TensorMapEntry {
  std::string name;
  Location where;
  std::string buffer;
  std::optional<Element> element;
  std::vector<std::uint64_t> shape, strides, box, steps;
  std::uint64_t offset = 0;
  unsigned swizzle = 0;  ///< In bytes.
  bool pads_with_nan = false;
};

struct Argument {
  enum class Kind : std::uint8_t { Scalar, Name, Structure };

  Kind kind = Kind::Scalar;
  Location where;
  Number number = std::int64_t{0};
  std::optional<Element> element;  ///< Of a number that was written as `{ f16 = 1.5 }`.
  std::string name;                ///< Of a buffer or a tensor map.
  std::vector<Argument> fields;
};

struct LaunchEntry {
  Location where;
  std::string kernel;  ///< Empty for the only one.
  LaunchGeometry geometry;
  std::vector<Argument> arguments;
  std::uint32_t stream = 0, repeat = 1;
  std::optional<std::uint32_t> registers;
  bool cooperative = false, programmatic = false;
};

struct LaunchFile {
  std::string path;
  std::vector<std::string> ptx;
  std::vector<BufferEntry> buffers;  ///< In the order of the file.
  std::vector<TensorMapEntry> tensor_maps;
  std::vector<LaunchEntry> launches;
};

/// With a `save_folder`, each array goes there under its file's name. Throws InputError, also for a path that leads out
/// of the file's folder.
LaunchFile read_launch_file(const std::string& path, const std::string& save_folder = "");

}  // namespace warpsight::launch
