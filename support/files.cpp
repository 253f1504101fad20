#include "support/files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "support/error.h"
#include "support/text.h"

namespace warpsight {

std::string read_file(const std::string& path, std::uint64_t limit) {
  const auto failure = [&] { return InputError({path}, "cannot be read: " + std::generic_category().message(errno)); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
  if (!file) throw failure();

  const auto too_large = [&] { return InputError({path}, "is larger than the limit of " + format_size(limit)); };
  std::string contents;
  std::error_code no_size;
  if (const std::uint64_t size = std::filesystem::file_size(path, no_size); !no_size) {
    if (size > limit) throw too_large();
    contents.reserve(size);
  }

  // Read in pieces: a pipe has no size to ask for.
  std::array<char, 1 << 16> piece{};
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get())) {
    if (contents.size() + count > limit) throw too_large();
    contents.append(piece.data(), count);
  }
  if (std::ferror(file.get()) != 0) throw failure();
  return contents;
}

std::string read_text_file(const std::string& path, std::uint64_t limit) {
  std::string text = read_file(path, limit);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  refuse_utf16(path, text);
  // Some spreadsheets on macOS end lines with CR alone.
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

void refuse_utf16(const std::string& path, std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    throw InputError({path}, "is UTF-16 text; save it as UTF-8");
}

}  // namespace warpsight
