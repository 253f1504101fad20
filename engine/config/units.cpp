#include "engine/config/units.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace warpsight::config {

std::optional<unsigned> unit_of(std::span<const UnitConfig> units, std::string_view opcode) {
  while (true) {
    for (unsigned unit = 0; unit < units.size(); ++unit) {
      const std::vector<std::string>& opcodes = units[unit].opcodes;
      if (std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end()) return unit;
    }
    const std::size_t dot = opcode.rfind('.');
    if (dot == std::string_view::npos) return std::nullopt;
    opcode = opcode.substr(0, dot);
  }
}

std::string unknown_opcode_message(std::string_view opcode) {
  const std::string_view stem = opcode.substr(0, opcode.find('.'));
  return fmt::format(
      "no execution unit takes the opcode {}; give it one in a GPU file (--gpu):\n"
      "  [sm.units.{}]\n  latency = 4\n  interval = 2\n  opcodes = [\"{}\"]",
      opcode, lowercase(stem), stem);
}

}  // namespace warpsight::config
