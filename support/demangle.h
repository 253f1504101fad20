#pragma once

#include <string>

namespace warpsight {

/// "add(float const*, float*)" for "_Z3addPKfPf". A name that is not mangled stays as it is.
std::string demangle(const std::string& name);

}  // namespace warpsight
