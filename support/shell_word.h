#pragma once

#include <string>
#include <string_view>

namespace warpsight {

/// As it is typed in a POSIX shell: in quotes, if it needs them.
std::string shell_word(std::string_view text);

}  // namespace warpsight
