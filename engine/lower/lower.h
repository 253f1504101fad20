#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/lower/program.h"
#include "engine/ptx/module.h"

namespace warpsight::lower {

struct Options {
  bool optimize = true;        ///< Whether to imitate the real assembler. It never changes a result.
  unsigned architecture = 90;  ///< Of the simulated GPU, not of the PTX.
  /// The real assembler's count for each thread, if a cubin gives it: the budget for hoisting loads.
  std::optional<std::uint32_t> registers;
};

/// Lowers one kernel with all that it may call. Throws InputError, with the PTX's file and line, for an unknown kernel,
/// instruction or name. A call to a function that is declared but not defined is left as a call to a built-in.
/// The program does not refer to `module` afterwards.
Program lower_kernel(const ptx::Module& module, std::string_view name, const Options& options = {});

/// The same as Program::parameters, without the cost of lowering.
std::vector<Parameter> kernel_parameters(const ptx::Function& kernel);

/// The program as text: for each instruction its index, machine opcode, scoreboard registers and operations.
std::string listing(const Program& program);

}  // namespace warpsight::lower
