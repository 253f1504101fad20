#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::ptx {

struct Function;

/// The options that the real assembler was given for a text, as far as they change what it makes of it.
struct AssemblerOptions {
  /// A cache operator such as "cg" for global and generic accesses.
  struct CacheOperator {
    std::string name;     ///< Empty if none was given.
    bool forced = false;  ///< It also replaces one that the instruction names.
  };

  /// Reads a command line of ptxas. Those that change no code are passed over.
  static AssemblerOptions parse(std::string_view command_line);

  /// Gives a kernel the limits that it lacks directives for.
  void apply_limits(Function& kernel) const;

  std::optional<std::uint32_t> max_registers, max_threads, min_blocks_per_sm;
  bool overrides_directives = false;
  CacheOperator loads, stores;
  bool optimizes = true;
  bool fuses_products = true;
  std::vector<std::string> not_imitated;  ///< As they were spelled.
};

}  // namespace warpsight::ptx
