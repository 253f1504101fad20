#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/base/units.h"
#include "engine/ptx/assembler_options.h"
#include "engine/ptx/body.h"

// A parsed PTX module, or several linked into one.

namespace warpsight::ptx {

enum class Linkage : std::uint8_t { Internal, Visible, Weak, Common, Extern };

/// Where an initializer holds an address, which only the loader knows.
struct Relocation {
  std::uint64_t offset = 0;  ///< In the variable.
  std::string symbol;        ///< A variable or a function of the module.
  std::int64_t addend = 0;
  bool generic = false;         ///< `generic(x)`: the generic address, not the one in the symbol's own space.
  std::uint8_t first_byte = 0;  ///< Store `bytes` bytes of the address from this one on: `0xff00(x)` is 1 and 1.
  std::uint8_t bytes = 8;
};

/// A variable of the module. A global or constant one that a function declares is here too, under a unique name.
struct Variable {
  std::string name;
  StateSpace space = StateSpace::Global;
  Linkage linkage = Linkage::Internal;  ///< Extern if nothing defines it, or for dynamic shared memory.
  bool managed = false;
  std::uint64_t bytes = 0;
  std::uint32_t alignment = 1;
  std::uint32_t type_bytes = 1;           ///< What an index counts, even in an array of vectors.
  std::vector<std::uint8_t> initializer;  ///< The first bytes; the rest are 0.
  std::vector<Relocation> relocations;
  std::uint32_t unit = 0;  ///< Index into Module::units.
  std::uint32_t line = 0;
};

struct Function {
  std::string name;
  bool is_kernel = false;
  bool defined = false;  ///< False for a prototype alone, such as that of `vprintf`.
  Linkage linkage = Linkage::Internal;
  std::uint32_t unit = 0;  ///< Index into Module::units.
  std::uint32_t line = 0;
  std::vector<Declaration> results, parameters;
  bool last_parameter_is_open = false;  ///< It has no size, and a call may leave it out.

  std::optional<Dim3> required_block, max_block, required_cluster;
  std::optional<std::uint32_t> max_registers, min_blocks_per_sm, max_cluster_blocks;
  bool needs_cluster = false;  ///< A launch must give a cluster's size, unless `required_cluster` does.
  bool grid_counts_clusters = false;
  Body body;
};

/// One text that was parsed.
struct Unit {
  std::string name;
  std::shared_ptr<const std::string> text;            ///< What every string_view of its functions points into.
  unsigned version = 0;                               ///< 87 for `.version 8.7`.
  unsigned architecture = 0;                          ///< 90 for `.target sm_90a`.
  std::map<std::uint32_t, std::string> source_files;  ///< By their numbers in `.file`.
  AssemblerOptions options;
  /// Registers and local variables outside any function, which PTX had before 3.0. Each kernel declares them.
  std::vector<Declaration> thread_variables;
  /// Names that stand for others in this text: aliases, and file-local names that linking had to change.
  std::map<std::string, std::string, std::less<>> renamed;
};

struct Module {
  std::vector<Unit> units;
  std::vector<Variable> variables;
  std::vector<Function> functions;  ///< One for each name: a definition replaces its prototype.
  std::unordered_map<std::string, std::uint32_t> variable_index, function_index;
  Bytes constant_bytes = 0;  ///< Of all `.const` variables.

  /// Null if there is none.
  const Variable* find_variable(std::string_view name) const;
  const Function* find_function(std::string_view name) const;

  /// What `name` is called in this module when the text of `unit` uses it.
  std::string_view resolve(std::uint32_t unit, std::string_view name) const;

  /// The defined kernels, in the order of the text.
  std::vector<std::string> kernel_names() const;

  /// For a module of one text.
  void assemble_with(const AssemblerOptions& options);

  /// Adds a declaration or a definition, or merges it with an earlier one of its name as a linker would. Throws
  /// InputError for two strong definitions.
  void add(Variable variable);
  void add(Function function);
};

inline constexpr Bytes max_module_bytes = 256_MiB;
inline constexpr unsigned max_nested_scopes = 1024;

/// `name` is what errors and line tables call the text. Throws InputError. Instructions and their operands' names are
/// checked when a kernel is lowered, so one unknown instruction does not cost a module its other kernels.
Module parse(std::string text, std::string name);
Module parse_file(const std::string& path);

/// Joins separately compiled modules. A file-local name that another module also uses gets the suffix `$N`, N being
/// its module's index. What no module defines stays declared, and is an error only for a kernel that needs it.
Module link(std::vector<Module> modules);

}  // namespace warpsight::ptx
