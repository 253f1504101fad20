#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "engine/timing/translation/translator.h"

namespace warpsight::timing {

/// The kinds of page. Those of a block of managed memory join into a large one once all are mapped alike.
enum class Pages : std::uint8_t { Device, Host, WholeManaged, Managed };

/// A TlbKey is the number of a run of `tlb.entry_pages` pages, with their kind above it.
class PageSizes {
 public:
  static constexpr unsigned address_bits = 49;

  explicit PageSizes(const config::GpuConfig& config)
      : entry_bits_(bits_of(config.tlb.entry_pages)),
        page_bits_{bits_of(config.tlb.page_bytes), bits_of(config.tlb.host_page_bytes),
                   bits_of(std::clamp(config.tlb.page_bytes, config.managed.page_bytes, config.managed.block_bytes)),
                   bits_of(config.managed.page_bytes)} {}

  static Pages kind_of(TlbKey key) { return static_cast<Pages>(key >> kind_shift & 3); }

  unsigned page_bits(Pages kind) const { return page_bits_[static_cast<unsigned>(kind)]; }
  /// An entry covers 2 to this power of lines.
  unsigned line_bits(Pages kind) const { return page_bits(kind) + entry_bits_ - bits_of(config::line_bytes); }

  TlbKey key_of(Pages kind, LineNumber line) const {
    return TlbKey{static_cast<unsigned>(kind)} << kind_shift | line >> line_bits(kind);
  }
  LineNumber first_line_of(TlbKey key) const {
    return (key & ((TlbKey{1} << kind_shift) - 1)) << line_bits(kind_of(key));
  }
  /// Whether any line has it.
  bool is_key(TlbKey key) const {
    const Pages kind = kind_of(key);
    return key <= key_of(kind, first_local_line - 1) && key >= key_of(kind, 0);
  }

 private:
  static constexpr unsigned kind_shift = 40;
  static unsigned bits_of(Bytes power_of_two) { return static_cast<unsigned>(std::countr_zero(power_of_two)); }

  unsigned entry_bits_;
  std::array<unsigned, 4> page_bits_;
};

}  // namespace warpsight::timing
