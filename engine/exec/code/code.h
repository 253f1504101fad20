#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/exec/code/op.h"

namespace warpsight::lower {
struct Program;
}

namespace warpsight::exec {

/// A decoded kernel. It never changes, so all SMs share it.
struct Code {
  struct Instruction {
    u32 first_op = 0;  ///< Its operations end where the next instruction's begin.
    u16 pure = 0;      ///< How many instructions from this one on touch only registers.
    u16 straight = 0;  ///< How many from this one on neither change the path nor wait.
    /// The first register rows that it and the pure instructions after it use, which are worth prefetching.
    std::array<u16, 11> rows{};
    u8 row_count = 0;
    bool loads_global = false;  ///< Its first operation is such a load, whose data are worth prefetching too.
  };

  /// Part of the kernel's parameters that a launch spreads over one row of Bank::Parameters.
  struct ParameterRow {
    u32 offset = 0;
    u32 bytes = 0;
  };

  std::vector<Op> ops;
  /// By Op, if it is observed: one more than the index in its instruction of the operation that begins there, or 0.
  std::vector<u8> operation_starts;
  std::vector<Instruction> instructions;  ///< Two more than the program's: a trap for running off the end, and its end.
  std::vector<std::shared_ptr<const void>> details;  ///< Owns each Op::details.
  std::vector<Row> literals;
  std::vector<ParameterRow> parameter_rows;
  std::map<Address, u32> entries;  ///< Where each function whose address may be called begins.
  u32 register_rows = 0;
  u32 predicates = 0;
  bool uses_barriers = false;
  bool uses_warpgroups = false;
  bool uses_cluster = false;
  bool uses_reserved_shared = false;
  bool reads_clock = false;
  bool uses_device_runtime = false;
};

/// The addresses of a module's variables, functions and texture references.
class Symbols {
 public:
  /// 0 if there is none.
  virtual Address address_of(std::string_view name) const = 0;

 protected:
  ~Symbols() = default;
};

struct DecodeOptions {
  bool vectors = true;    ///< See MachineOptions::vectors.
  bool observed = false;  ///< Whether the machine has an ExecObserver.
};

/// Throws InputError, with the PTX's file and line, for an instruction that is malformed or not supported.
Code decode(const lower::Program& program, const Symbols& symbols, DecodeOptions options);

}  // namespace warpsight::exec
