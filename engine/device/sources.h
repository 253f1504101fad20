#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "engine/device/kernel_code.h"
#include "engine/exec/machine.h"

namespace warpsight::device {

/// Where a module came from, which decides what source it may name, and tells when it was built.
struct CodeOrigin {
  /// A program can read whatever its user can, so its own code may name any source. PTX in a file may be anyone's.
  bool in_program = false;
  std::string file;         ///< That holds the code, if it is known. A launch file's PTX is known by its own name.
  std::string launch_file;  ///< If one named it.
};

/// The source files that PTX names, as far as they may be read and are still what was compiled.
class Sources {
 public:
  /// Call it when a module has been loaded.
  void add(const exec::Module& module, const CodeOrigin& origin);
  void forget(const exec::Module& module);

  /// Gives `code` its source texts, or says why not. Lines of a file that has changed give way to lines of PTX.
  void supply(const exec::Module& module, KernelCode& code);

 private:
  /// What a module's PTX says of one source file.
  struct Mentions {
    std::set<std::uint32_t> lines;
    std::map<std::uint32_t, std::string> kernels;  ///< By the line of their declaration.
  };
  struct Verdict {
    std::string_view text;
    std::string omission;
    bool changed = false;
  };
  struct Unit {
    CodeOrigin origin;
    std::optional<std::map<std::string, Mentions>> mentions;  ///< By path, once a source has been found.
    std::map<std::string, Verdict> verdicts;
  };

  static std::map<std::string, Mentions> mentions_in(std::string_view ptx);
  static bool fits(std::string_view text, const Mentions& mentions);
  Verdict judge(Unit& unit, const exec::PtxText& ptx, const std::string& path);

  std::map<std::string, Unit> units_;         ///< By the name of their PTX.
  std::map<std::string, std::string> texts_;  ///< By the path that PTX gives, for which a log has one text.
};

}  // namespace warpsight::device
