#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "engine/ptx/module.h"

namespace warpsight::ptx {

/// A library's module can have thousands of kernels, of which a program launches a few. This takes them out of the text
/// and keeps them compressed, so that only those few are parsed, each as a file of its own.
class PackedKernels {
 public:
  struct Text {
    std::string name, text;
  };

  /// Leaves in `text` an empty kernel in the place of each that it takes. It leaves those that declare a variable of
  /// the module, and all of them if how one is lowered may depend on another's body.
  explicit PackedKernels(std::string& text);

  /// Puts the kernel into `module`, which was parsed from what was left, and returns its text. Nothing if it is there
  /// already, or if there is no such kernel. Throws InputError.
  std::optional<Text> unpack(std::string_view kernel, Module& module);
  /// The same with a text that `unpack` has given before.
  static void put(const Text& file, const std::string& kernel, Module& module);

  std::size_t size() const { return kernels_.size(); }

 private:
  struct Packed {
    std::size_t number = 0, bytes = 0;
    std::string compressed;
  };

  std::string preamble_;  ///< The directives that each kernel's file needs.
  std::map<std::string, Packed, std::less<>> kernels_;
};

}  // namespace warpsight::ptx
