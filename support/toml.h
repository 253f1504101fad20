#pragma once

#include <toml++/toml.h>

#include "support/error.h"
#include "support/files.h"

// Inline, so that only the libraries that read TOML depend on toml++.

namespace warpsight {

/// Throws InputError at a line of `file`.
inline toml::table parse_toml(std::string_view text, const std::string& file) {
  // toml++ limits the depth of arrays and inline tables, but recurses once for each part of a dotted key.
  constexpr unsigned most_parts = 1024;
  Location where{file, 1};
  unsigned parts = 1;
  for (const char character : text) {
    where.line += character == '\n' ? 1 : 0;
    if (character == '\n' || character == ',') parts = 1;
    if (character == '.' && ++parts > most_parts) throw InputError(where, "the limit is 1,024 parts in a dotted key");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError({file, error.source().begin.line}, std::string(error.description()));
  }
}

/// Throws InputError.
inline toml::table read_toml_file(const std::string& path) {
  constexpr std::uint64_t largest = 1 << 20;
  return parse_toml(read_text_file(path, largest), path);
}

}  // namespace warpsight
