#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A function's body as written. It is kept in a few flat arrays whose names point into the module's text, because a
// program loads megabytes of PTX to launch a handful of kernels.

namespace warpsight::ptx {

enum class StateSpace : std::uint8_t {
  Register,
  Parameter,
  Local,
  Shared,
  Global,
  Constant,
  Texture,
  Sampler,
  Surface
};

inline constexpr std::uint32_t none = 0xffffffff;

/// A register, a parameter or a variable.
struct Declaration {
  std::string_view name;
  std::string_view type;  ///< "pred", "f32", "b8".
  StateSpace space = StateSpace::Register;
  std::uint32_t vector = 1;  ///< 4 for `.v4`.
  std::uint32_t range = 0;   ///< 5 for `%r<5>`, which declares %r0 to %r4.
  std::uint32_t alignment = 1;
  std::uint64_t bytes = 0;  ///< 0 for an array without a size.
  std::uint32_t scope = 0;  ///< Index into Body::parent_scopes.
  std::uint32_t line = 0;
};

/// The name in the module of a global or constant variable that a function declares.
std::string module_name(const Declaration& declaration);

/// A scalar operand.
struct Term {
  enum class Kind : std::uint8_t {
    Name,  ///< `name` plus the offset in `bits`. It includes a suffix: "%tid.x".
    Integer,
    Float32,  ///< `0f3F800000`.
    Float64,  ///< `0d3FF0000000000000` and decimal literals.
    Sink,     ///< `_`.
  };

  Kind kind = Kind::Sink;
  bool negated = false;  ///< `!p`, or `-a` in a video instruction.
  std::string_view name;
  std::uint64_t bits = 0;
};

struct Operand {
  enum class Form : std::uint8_t {
    Scalar,
    Vector,   ///< `{a, b}`.
    List,     ///< `(a, b)` in a call.
    Pair,     ///< `a|p` or `{a, b}|p`.
    Address,  ///< `[a + 4]`, `[16]`, or `[handle, {x, y}]` with all terms in a row.
    Element,  ///< `array[3]`: the name, then the index.
  };

  Form form = Form::Scalar;
  std::uint32_t first_term = 0, term_count = 0;
};

/// A `.loc`.
struct SourcePosition {
  std::uint32_t file = 0, line = 0, column = 0;
  std::uint32_t inlined_at = none;  ///< Index into Body::positions, always of an earlier one.
};

struct Statement {
  enum class Kind : std::uint8_t {
    Instruction,  ///< `text` is the opcode with its modifiers.
    Label,
    Pragma,         ///< `text` is without its quotes.
    BranchTargets,  ///< `text: .branchtargets a, b;`, with one operand for each.
    CallTargets,    ///< `text: .calltargets f, g;`, likewise.
    CallPrototype,  ///< `text: .callprototype ...;`.
  };

  Kind kind = Kind::Instruction;
  std::string_view text;
  std::uint32_t guard = none;  ///< Index into Body::terms.
  std::uint32_t first_operand = 0, operand_count = 0;
  std::uint32_t scope = 0;
  std::uint32_t line = 0;
  std::uint32_t position = none;  ///< Index into Body::positions.
};

struct Body {
  std::vector<std::uint32_t> parent_scopes;  ///< Scope 0 is the function's own, and its parent is `none`.
  std::vector<Declaration> declarations;
  std::vector<Statement> statements;
  std::vector<Operand> operands;
  std::vector<Term> terms;
  std::vector<SourcePosition> positions;

  std::span<const Operand> operands_of(const Statement& statement) const {
    return std::span{operands}.subspan(statement.first_operand, statement.operand_count);
  }
  std::span<const Term> terms_of(const Operand& operand) const {
    return std::span{terms}.subspan(operand.first_term, operand.term_count);
  }
};

/// The size of a fundamental type such as "u16", "f16x2" or "pred", or 0 if `type` is none.
unsigned type_bits(std::string_view type);

}  // namespace warpsight::ptx
