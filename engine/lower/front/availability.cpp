#include "engine/lower/front/availability.h"

#include <algorithm>
#include <array>

#include "engine/lower/ir/words.h"

namespace warpsight::lower {
namespace {

/// An instruction of one of `names`, with one of `modifiers` if there are any, exists in this range of architectures.
struct Availability {
  std::string_view names, modifiers;
  unsigned first = 0, last = ~0U;
};

// From the "Target ISA notes" of the PTX manual, newest first.
constexpr std::array availabilities{
    Availability{"wgmma", "", 90, 90},
    Availability{"setmaxnreg tensormap elect stmatrix mapa getctarank multimem griddepcontrol", "", 90},
    Availability{"cp", "bulk", 90},
    Availability{"st red", "async", 90},
    Availability{"barrier", "cluster", 90},
    Availability{"mbarrier", "try_wait expect_tx complete_tx", 90},
    Availability{"ld st atom red mbarrier", "shared::cluster", 90},
    Availability{"atom red", "bf16 bf16x2 b128 v2 v4 v8", 90},
    Availability{"add sub mul setp set tanh ex2", "bf16 bf16x2", 90},
    Availability{"add min max", "s16x2 u16x2", 90},
    Availability{"mma cvt", "e4m3 e5m2 e4m3x2 e5m2x2", 89},
    Availability{"cp", "async", 80},
    Availability{"mbarrier redux createpolicy applypriority discard", "", 80},
    Availability{"mma wmma", "tf32 bf16 f64 sp sp::ordered_metadata m16n8k32 m16n8k64 m16n8k128 m16n8k256", 80},
    Availability{"mma", "m16n8k16", 80},
    Availability{"fma cvt abs neg min max", "bf16 bf16x2 tf32", 80},
    Availability{"min max", "f16 f16x2", 80},
    Availability{"ldmatrix movmatrix tanh", "", 75},
    Availability{"ex2", "f16 f16x2", 75},
    Availability{"mma", "m16n8k8 s8 u8 s4 u4 b1", 75},
    Availability{"wmma", "s4 u4 b1", 75},
    Availability{"wmma", "s8 u8", 72},
    Availability{"mma wmma match nanosleep", "", 70},
    Availability{"dp4a dp2a", "", 61},
};

}  // namespace

std::optional<std::string> lacking_instruction(const Form& form, unsigned architecture) {
  const std::vector<std::string>& modifiers = form.opcode.modifiers;
  for (const Availability& rule : availabilities) {
    if ((architecture >= rule.first && architecture <= rule.last) || !among(form.name, rule.names)) continue;
    if (rule.modifiers.empty()) return form.opcode.name;
    const auto found =
        std::ranges::find_if(modifiers, [&](const std::string& word) { return among(word, rule.modifiers); });
    if (found != modifiers.end()) return form.opcode.name + (*found == "bulk" ? ".async." : ".") + *found;
  }
  return std::nullopt;
}

}  // namespace warpsight::lower
