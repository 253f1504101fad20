#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpsight {

/// A whole file, byte for byte. Throws InputError if it cannot be read or is larger than `limit`.
std::string read_file(const std::string& path, std::uint64_t limit);

/// The same for text, without the byte-order mark that some editors put first.
std::string read_text_file(const std::string& path, std::uint64_t limit);

/// Throws InputError if a file that begins with the bytes `start` is UTF-16 text. `read_text_file` calls this.
void refuse_utf16(const std::string& path, std::string_view start);

}  // namespace warpsight
