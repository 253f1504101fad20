#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace warpsight::device {

/// Something that the host asks or is told. A program that is resumed must make the same calls as before.
struct HostCall {
  enum class Kind : std::uint8_t { Launch, Copy, Fill, Mark, Allocation, Code, Wait, Answer, Other, Start, End };

  Kind kind = Kind::Other;
  std::uint64_t subject = 0, values = 0;  ///< Digests of what it is about, and of its arguments.
  std::string_view kernel;                ///< For messages.
};

inline std::uint64_t digest_of_text(std::string_view text) { return std::hash<std::string_view>{}(text); }

template <class... Numbers>
std::uint64_t digest_of(Numbers... numbers) {
  const std::uint64_t words[] = {static_cast<std::uint64_t>(numbers)...};
  return digest_of_text({reinterpret_cast<const char*>(words), sizeof words});
}

}  // namespace warpsight::device
