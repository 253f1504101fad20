#include "engine/ptx/body.h"

#include "engine/isa/type.h"

namespace warpsight::ptx {

std::string module_name(const Declaration& declaration) {
  return std::string{declaration.name} + '$' + std::to_string(declaration.line);
}

unsigned type_bits(std::string_view type) { return isa::bits_of(isa::type_named(type)); }

}  // namespace warpsight::ptx
