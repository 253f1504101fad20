#pragma once

#include <string>
#include <string_view>

// Lines of events, deflated and then in Base64, so that they can stand in another event.

namespace warpsight::log {

/// The writer packs far fewer at once.
inline constexpr std::size_t most_packed_bytes = 64 << 20;

std::string pack_lines(std::string_view lines);
/// Throws StoreError.
std::string unpack_lines(std::string_view text, std::size_t size);

}  // namespace warpsight::log
