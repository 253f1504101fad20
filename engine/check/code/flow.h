#pragma once

#include <utility>
#include <vector>

#include "engine/check/types.h"
#include "engine/lower/program.h"

// What the analyses of a lowered kernel share: the operands of an operation, and the ways through the code.

namespace warpsight::check {

using isa::among;
using isa::Modifier;
using isa::Opcode;
using ValueKind = lower::Value::Kind;

/// Whether its first operand is a result.
bool has_result(const lower::Operation& operation);
/// Its `index`th operand in brackets, or null.
const lower::Operand* address_of(const lower::Operation& operation, unsigned index = 0);

/// A *slot* is a row of registers or, after those, a predicate.
inline u32 slot_count(const lower::Program& program) { return program.register_rows + program.predicates; }
inline u32 slot_of(const lower::Program& program, const lower::Value& value) {
  return value.kind == ValueKind::Predicate ? program.register_rows + value.index : value.index;
}
/// How many it takes: none unless it is a register or a predicate.
inline u32 slots_in(const lower::Value& value) {
  return value.kind == ValueKind::Predicate ? 1 : value.kind == ValueKind::Register ? ceil_div(value.width, 32U) : 0;
}

template <class Visit>
void each_result(const lower::Operation& operation, Visit visit) {
  if (!has_result(operation)) return;
  for (const lower::Value& value : operation.operands[0].values) visit(value);
}

/// Addresses too, but not the guard.
template <class Visit>
void each_source(const lower::Operation& operation, Visit visit) {
  for (std::size_t index = has_result(operation) ? 1 : 0; index < operation.operands.size(); ++index) {
    for (const lower::Value& value : operation.operands[index].values) visit(value);
  }
}

/// A call leads to its function, and a return to whatever follows any call.
class Flow {
 public:
  /// Instructions that run one after another.
  struct Stretch {
    u32 begin = 0, end = 0;
    std::vector<u32> next;  ///< Stretches.
  };

  explicit Flow(const lower::Program& program);

  /// Calls `visit` with each instruction that can run from `first` on. Where it returns false, that way ends.
  template <class Visit>
  void walk(u32 first, Visit visit) const {
    if (first >= stretch_of_.size()) return;
    std::vector<bool> entered(stretches.size());
    for (std::vector<u32> starts{first}; !starts.empty();) {
      u32 at = starts.back();
      starts.pop_back();
      const Stretch& stretch = stretches[stretch_of_[at]];
      while (at < stretch.end && visit(at)) ++at;
      for (std::size_t way = 0; at == stretch.end && way < stretch.next.size(); ++way) {
        if (!entered[stretch.next[way]]) starts.push_back(stretches[stretch.next[way]].begin);
        entered[stretch.next[way]] = true;
      }
    }
  }

  std::vector<Stretch> stretches;

 private:
  std::vector<u32> stretch_of_;
};

}  // namespace warpsight::check
