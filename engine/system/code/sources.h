#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "engine/exec/machine.h"
#include "engine/system/code/kernel_code.h"

namespace warpsight::sys {

/// What was found for one of the source files that PTX names: its text, or why the log goes without.
struct FoundSource {
  std::string text, omission;
  bool changed = false;
};
using FoundSources = std::map<std::string, FoundSource>;

/// Where a module came from. That decides which source files may be read for it, and tells when it was built.
struct CodeOrigin {
  /// A program can read whatever its user can, so its own code may name any source. PTX in a file may be anyone's.
  bool in_program = false;
  std::string file;         ///< The file that holds the code, if known. Empty for a launch file's PTX.
  std::string launch_file;  ///< If one named it.
  std::shared_ptr<const FoundSources> captured;  ///< If not null, all that there is: no file is read.
};

/// The source files that PTX names, as far as they may be read and are still what was compiled.
class Sources {
 public:
  /// Call it when a module has been loaded.
  void add(const exec::Module& module, const CodeOrigin& origin);
  void forget(const exec::Module& module);

  /// Gives `code` its source texts, or says why not. Lines of a file that has changed give way to lines of PTX.
  void supply(const exec::Module& module, KernelCode& code);
  /// For those of the module's kernels that have been supplied.
  FoundSources found_for(const exec::Module& module) const;

 private:
  /// What a module's PTX says of one source file.
  struct CitedLines {
    std::set<std::uint32_t> lines;
    std::map<std::uint32_t, std::string> kernels;  ///< By the line of their declaration.
  };
  /// What was found at one path: its text, or why the log goes without.
  struct SourceText {
    std::string_view text;
    std::string omission;
    bool changed = false;
  };
  struct PtxSources {
    CodeOrigin origin;
    std::optional<std::map<std::string, CitedLines>> cited;  ///< By path, once a source has been found.
    std::map<std::string, SourceText> found;
  };

  static std::map<std::string, CitedLines> cited_lines_in(std::string_view ptx);
  static bool fits(std::string_view text, const CitedLines& cited);
  SourceText look_for(PtxSources& sources, const exec::PtxText& ptx, const std::string& path);

  std::map<std::string, PtxSources> by_ptx_;  ///< By the name of their PTX.
  std::map<std::string, std::string> texts_;  ///< By the path that PTX gives, for which a log has one text.
};

}  // namespace warpsight::sys
