#pragma once

#include <string_view>

namespace warpsight {

/// A kind of unit, each of which has counters of its own. A new component may bring another: `Domain{"TLB"}`.
class Domain {
 public:
  constexpr Domain() = default;
  /// The text must last as long as the program, as a literal does.
  constexpr explicit Domain(const char* literal) : name(literal) {}
  /// For text that was read from a log. The process keeps one copy of each name.
  static Domain named(std::string_view text);

  bool operator==(const Domain&) const = default;

  std::string_view name = "";  ///< As logs store it and users read it.
};

namespace domains {
inline constexpr Domain sm{"SM"}, l2_slice{"L2 slice"}, dram_channel{"DRAM channel"}, chip{"chip"};
}

}  // namespace warpsight
