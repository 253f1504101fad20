#include "engine/exec/fault.h"

#include <fmt/core.h>

namespace warpsight::exec {

std::string FaultSite::message() const {
  return fmt::format("{}: {} (kernel {}, block {},{},{}, thread {},{},{})", line.text(), cause, kernel, block.x,
                     block.y, block.z, thread.x, thread.y, thread.z);
}

std::string Fault::message() const {
  constexpr std::size_t most_lines = 256;
  std::string text;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (i != 0) text += '\n';
    if (i == most_lines) return text + fmt::format("and {} more waiting warps", sites.size() - i);
    text += sites[i].message();
  }
  return text;
}

}  // namespace warpsight::exec
