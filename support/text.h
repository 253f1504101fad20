#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace warpsight {

std::string lowercase(std::string_view text);
std::string_view trim(std::string_view text);
std::string join(std::span<const std::string> words, std::string_view separator = ", ");

/// The candidate that `name` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates);

/// `; did you mean "x"?`, to end a message with, or nothing if no candidate is close.
std::string did_you_mean(std::string_view name, std::span<const std::string> candidates);

/// Reads "4096", "25 MiB", "25MB" or "1.5g". K, M, G and T are powers of 1,024 however they are spelled, as is usual
/// for caches.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// "25 MiB" or "1.5 KiB", rounded to one decimal.
std::string format_size(std::uint64_t bytes);

/// "1,234,567".
std::string format_count(std::uint64_t count);

}  // namespace warpsight
