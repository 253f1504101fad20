#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/base/units.h"
#include "engine/isa/instruction.h"
#include "engine/isa/mnemonic.h"

// A kernel after lowering. Each machine instruction has a timing view (isa::Instruction) and, at the same index, the
// operations that give its result, in PTX's vocabulary on allocated registers.

namespace warpsight::lower {

/// A scalar operand.
struct Value {
  enum class Kind : std::uint8_t {
    None,       ///< Absent, or the sink `_`.
    Register,   ///< `index` is a row of 32 lanes x 32 bits. A wider register is 2 or 4 rows that are never used apart,
                ///< so their layout is up to the executor. A narrower one is the low bits, the rest being undefined.
    Predicate,  ///< `index` is a predicate register.
    Immediate,  ///< `bits`, already in the operand's type (a literal 1.5 in an f32 operation has f32's bits).
    Special,    ///< `name` is a special register, such as "%tid.x".
    Symbol,     ///< The address of the global or constant variable, function or texture `name`, plus `bits`. Shared,
                ///< local and parameter variables never appear: they become offsets in their spaces.
    Parameter,  ///< `width` bits of the kernel's parameters at the byte offset `bits`: a folded `ld.param`.
    Label,      ///< `index` is an instruction.
  };

  Kind kind = Kind::None;
  std::uint8_t width = 32;  ///< As declared, in bits: 1, 8, 16, 32, 64 or 128.
  bool negated = false;     ///< `!p`, or a folded `neg` on a source of add, sub, mul, fma, min, max or setp (f32, f64).
  bool absolute = false;    ///< A folded `abs`, in the same places; applied before `negated`.
  /// For an Immediate: one more than the index in Program::shared_arrays of the array that it points into, or 0.
  std::uint32_t index = 0;
  std::uint64_t bits = 0;
  std::string name;
};

struct Operand {
  enum class Form : std::uint8_t {
    Scalar,   ///< One value.
    Vector,   ///< `{a, b}`, and the parenthesized lists of `call`.
    Pair,     ///< `a|p` or `{a, b}|p`: the last value is the one after the bar.
    Address,  ///< `[base + offset]`, or `[handle, sampler, {x, y}]` with the coordinates following in `values`.
  };

  Form form = Form::Scalar;
  std::vector<Value> values;
  std::int64_t offset = 0;
};

/// Operands stand as in PTX, destinations first. Beyond PTX:
/// - `add` on integers may have a third source.
/// - `call TARGET` pushes each lane's return point and jumps; TARGET is a Label, or a register that holds a Symbol's
///   address. Arguments, results, saved registers and the stack frame are explicit moves and local accesses round it.
/// - `call (RESULTS), SYMBOL, (ARGUMENTS)` calls a built-in such as `vprintf`; a structure is passed as 32-bit values.
/// - `brx.idx INDEX, {LABELS}`.
/// - `ld.param` reads the kernel's parameters, by offset.
struct Operation {
  isa::Mnemonic mnemonic;
  Value guard;  ///< A Predicate, or None.
  std::vector<Operand> operands;
};

struct SourcePoint {
  std::uint32_t file = 0;  ///< Index into Program::files.
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

inline constexpr std::uint32_t no_instruction = 0xffffffff;

struct Instruction {
  /// Usually one. None if the instruction only takes time. Several if others were fused into it or cost nothing; they
  /// run in order, and only the last may access memory, read a clock, synchronize or change the path.
  std::vector<Operation> operations;
  /// For a branch that may diverge: where its paths meet again, or `no_instruction` if only at the function's end.
  std::uint32_t reconverges_at = no_instruction;
  std::uint32_t ptx_file = 0;  ///< Index into Program::files.
  std::uint32_t ptx_line = 0;
  std::vector<SourcePoint> source;  ///< The `inlined_at` chain, innermost first; empty without line information.
  SourcePoint shown;     ///< What users see: the innermost point outside toolkit headers, or else the PTX line.
  bool of_wmma = false;  ///< It is a part of a `wmma`, which the whole warp carries out as one.
};

struct Parameter {
  std::string name;
  std::string type;  ///< "u64", "f32", or "b8" for a structure.
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

struct Function {
  std::string name;
  std::uint32_t entry = 0;
};

struct SharedArray {
  std::string name;  ///< Mangled.
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;  ///< 0 for dynamic shared memory.
};

struct Program {
  std::string name;  ///< As in the PTX: mangled.
  std::vector<Instruction> instructions;
  isa::Program machine;             ///< The same instructions, index for index.
  std::vector<Function> functions;  ///< Those that calls may reach.
  std::vector<std::string> files;   ///< PTX modules by the names that they were parsed under, and source paths.

  std::vector<SharedArray> shared_arrays;
  std::vector<Parameter> parameters;
  std::uint32_t parameter_bytes = 0;
  std::uint32_t register_rows = 0;        ///< What the executor needs for each warp.
  std::uint32_t predicates = 0;           ///< Likewise.
  std::uint32_t hardware_registers = 0;   ///< Our estimate of the real assembler's count, for when no cubin gives it.
  std::uint32_t static_shared_bytes = 0;  ///< Dynamic shared memory starts here.
  std::uint32_t local_bytes = 0;          ///< For each thread: the deepest chain of frames without recursion.
  bool recursive = false;                 ///< If so, a thread also gets the stack limit. Frames grow upwards.

  std::uint32_t register_limit = 0;  ///< From its directives and the assembler's options.
  std::uint32_t constant_bytes = 0;  ///< Of its module.
  std::uint32_t barriers = 0;        ///< One more than the highest that it may use.
  bool caches_loads_in_l1 = false;   ///< By the assembler's option.

  std::optional<Dim3> required_block, max_block, required_cluster;
  std::optional<std::uint32_t> max_cluster_blocks;
  bool needs_cluster = false, grid_counts_clusters = false;

  std::set<std::string> lacking;          ///< Its instructions that the simulated GPU's card does not have.
  std::vector<std::string> not_imitated;  ///< The assembler's options that would have changed it.
};

}  // namespace warpsight::lower
