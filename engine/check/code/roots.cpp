#include "engine/check/code/roots.h"

#include <algorithm>
#include <set>

namespace warpsight::check {
namespace {

/// What a register may hold.
struct Content {
  enum class Kind : u8 {
    Unset,
    Plain,    ///< It is made from no root.
    Pointer,  ///< One of `roots`, plus something plain.
    Mixed,    ///< Such as the distance between two roots, which could lead from one to the other.
  };

  Kind kind = Kind::Unset;
  u64 roots = 0;

  bool is_plain() const { return kind <= Kind::Plain; }
  bool operator==(const Content&) const = default;
};

constexpr Content plain_content{Content::Kind::Plain}, mixed_content{Content::Kind::Mixed};

Content either(Content one, Content other) {
  if (one.kind == Content::Kind::Unset) return other;
  if (other.kind == Content::Kind::Unset) return one;
  return one.kind == other.kind ? Content{one.kind, one.roots | other.roots} : mixed_content;
}

Content sum_of(Content one, Content other) { return one.is_plain() ? other : other.is_plain() ? one : mixed_content; }

class RootFinder {
 public:
  RootFinder(const lower::Program& program, std::span<const u32> pointers) : program_(program), pointers_(pointers) {
    found_.by_instruction.resize(program.instructions.size());
  }

  Roots run(const Flow& flow) && {
    if (!names_a_root()) return std::move(found_);
    std::vector<std::vector<Content>> at_start(flow.stretches.size());
    at_start[0].resize(program_.register_rows);
    for (std::set<u32> due{0}; !due.empty();) {
      const u32 number = due.extract(due.begin()).value();
      rows_ = at_start[number];
      for (u32 at = flow.stretches[number].begin; at < flow.stretches[number].end; ++at) {
        for (const lower::Operation& operation : program_.instructions[at].operations) step(at, operation);
      }
      for (const u32 next : flow.stretches[number].next) {
        if (widen(at_start[next])) due.insert(next);
      }
    }
    return std::move(found_);
  }

 private:
  bool names_a_root() {
    for (const lower::Instruction& instruction : program_.instructions) {
      for (const lower::Operation& operation : instruction.operations) {
        each_source(operation, [&](const lower::Value& value) {
          if (value.kind != ValueKind::Register) content_of(value);
        });
      }
    }
    return !found_.all.empty();
  }

  /// Returns whether that changed it.
  bool widen(std::vector<Content>& later) const {
    bool changed = later.size() != rows_.size();
    later.resize(rows_.size());
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const Content both = either(later[row], rows_[row]);
      changed |= std::exchange(later[row], both) != both;
    }
    return changed;
  }

  Content pointer_to(const Root& root) {
    constexpr std::size_t most_roots = 64;
    const auto index = static_cast<std::size_t>(std::ranges::find(found_.all, root) - found_.all.begin());
    if (index == most_roots) return mixed_content;
    if (index == found_.all.size()) found_.all.push_back(root);
    return {Content::Kind::Pointer, u64{1} << index};
  }

  Content parameter_at(u64 offset, unsigned width) {
    const bool touches = std::ranges::count(pointers_, offset / 8 * 8) != 0;
    return !touches      ? plain_content
           : width == 64 ? pointer_to({Root::Kind::Parameter, static_cast<u32>(offset)})
                         : mixed_content;
  }

  Content content_of(const lower::Value& value) {
    switch (value.kind) {
      case ValueKind::Register:
        return value.negated && !rows_[value.index].is_plain() ? mixed_content : rows_[value.index];
      case ValueKind::Immediate:
        return value.index == 0 ? plain_content : pointer_to({Root::Kind::SharedArray, value.index - 1});
      case ValueKind::Symbol: return pointer_to({Root::Kind::Variable, 0, value.name});
      case ValueKind::Parameter: return parameter_at(value.bits, value.width);
      default: return plain_content;
    }
  }

  Content result_of(const lower::Operation& operation) {
    if (address_of(operation) != nullptr || operation.mnemonic.opcode() == Opcode::Call) return plain_content;
    std::vector<Content>& sources = sources_;
    sources.clear();
    each_source(operation, [&](const lower::Value& value) { sources.push_back(content_of(value)); });
    if (std::ranges::all_of(sources, &Content::is_plain)) return plain_content;
    if (operation.operands[0].values.size() != 1 || sources.size() + 1 != operation.operands.size())
      return mixed_content;
    const Content first = sources.front(), last = sources.back();
    switch (operation.mnemonic.opcode()) {
      case Opcode::Mov:
      case Opcode::Cvta:
      case Opcode::Cvt: return sources.size() == 1 ? first : mixed_content;
      case Opcode::Add:
      case Opcode::Or:
      case Opcode::Xor: return sum_of(sum_of(first, sources[1]), sources.size() == 3 ? last : plain_content);
      case Opcode::Sub:
      case Opcode::Mapa: return last.is_plain() ? first : mixed_content;
      case Opcode::Mad: return first.is_plain() && sources[1].is_plain() ? last : mixed_content;
      case Opcode::Selp: return either(first, sources[1]);
      case Opcode::And: {  // Only rounding down keeps a pointer one.
        const lower::Value& mask = operation.operands[2].values[0];
        const bool rounds =
            mask.kind == ValueKind::Immediate && (mask.bits >> (operation.operands[0].values[0].width - 1) & 1) != 0;
        return rounds ? first : mixed_content;
      }
      default: return mixed_content;
    }
  }

  void note_address(Roots::Choice& choice, const lower::Operand* address) {
    if (address == nullptr || address->values.size() != 1) return;  // With coordinates, it is a handle or a map.
    const Content content = content_of(address->values[0]);
    if (content.kind != Content::Kind::Pointer) return;
    u64 shared = 0;
    for (std::size_t index = 0; index < found_.all.size(); ++index)
      shared |= u64{found_.all[index].kind == Root::Kind::SharedArray} << index;
    if ((content.roots & ~shared) == 0) choice.shared |= content.roots;
    if ((content.roots & shared) == 0) choice.global |= content.roots;
  }

  void step(u32 at, const lower::Operation& operation) {
    if (address_of(operation) != nullptr) {
      Roots::Choice& choice = found_.by_instruction[at] = {};
      note_address(choice, address_of(operation));
      if (operation.mnemonic.opcode() == Opcode::Cp) note_address(choice, address_of(operation, 1));
      // Of a copy between two blocks, one end may be known and the other not.
      if (address_of(operation, 1) != nullptr && !operation.mnemonic.has(Modifier::Global)) choice = {};
    }
    if (!has_result(operation)) return;
    const Content result = result_of(operation);
    each_result(operation, [&](const lower::Value& value) {
      for (u32 row = 0; value.kind == ValueKind::Register && row < slots_in(value); ++row) {
        const Content part = row == 0 || result.is_plain() ? result : mixed_content;
        Content& held = rows_[value.index + row];
        held = operation.guard.kind == ValueKind::None ? part : either(held, part);
      }
    });
  }

  const lower::Program& program_;
  std::span<const u32> pointers_;
  Roots found_;
  std::vector<Content> rows_, sources_;
};

}  // namespace

Roots find_roots(const lower::Program& program, const Flow& flow, std::span<const u32> pointers) {
  return RootFinder{program, pointers}.run(flow);
}

}  // namespace warpsight::check
