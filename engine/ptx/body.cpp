#include "engine/ptx/body.h"

namespace warpsight::ptx {

std::string module_name(const Declaration& declaration) {
  return std::string{declaration.name} + '$' + std::to_string(declaration.line);
}

unsigned type_bits(std::string_view type) {
  if (type.size() < 2) return 0;
  if (type[0] == 'b' || type[0] == 'u' || type[0] == 's' || type[0] == 'f') {
    const std::string_view size = type.substr(1);
    if (size == "32") return 32;
    if (size == "64") return 64;
    if (size == "16") return 16;
    if (size == "16x2") return 32;
    if (size == "8" && type[0] != 'f') return 8;
    if (size == "4" && type[0] != 'f') return 4;
  }
  if (type == "pred" || type == "b1") return 1;
  if (type == "u2" || type == "s2") return 2;
  if (type == "e4m3" || type == "e5m2") return 8;
  if (type == "bf16" || type == "e4m3x2" || type == "e5m2x2") return 16;
  if (type == "bf16x2" || type == "tf32") return 32;
  if (type == "b128") return 128;
  return 0;
}

}  // namespace warpsight::ptx
