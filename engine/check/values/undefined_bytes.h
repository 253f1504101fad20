#pragma once

#include <memory>
#include <vector>

#include "engine/check/types.h"

namespace warpsight::check {

/// The bytes of a memory that hold no value yet. Only a page that has both kinds takes room.
class UndefinedBytes {
 public:
  /// No address is below `base`.
  explicit UndefinedBytes(Address base = 0) : base_(base) {}

  void set(Span span, bool is_undefined);
  /// Makes `to` what as many bytes of `source` are, from `from` on.
  void copy(Span to, const UndefinedBytes& source, Address from);
  void clear();

  bool empty() const { return count_ == 0; }
  bool any_in(Span span) const;
  bool all_in(Span span) const;
  /// Quick, and goes by whole pages.
  bool may_have_any_in(Span span) const;
  /// A bit for each of up to 64 bytes, which lie within an aligned 64.
  u64 at(Address address, u32 bytes) const {
    const u64 offset = address - base_;
    return word(offset / 64) >> offset % 64 & ~u64{0} >> (64 - bytes);
  }

 private:
  static constexpr u32 page_words = 1024, page_bytes = 64 * page_words;

  struct Page {
    std::unique_ptr<std::array<u64, page_words>> bits;  ///< Null if `count` is none or all.
    u32 count = 0;
  };

  u64 word(u64 index) const {
    if (index / page_words >= pages_.size()) return 0;
    const Page& page = pages_[index / page_words];
    return page.bits ? (*page.bits)[index % page_words] : page.count != 0 ? ~u64{0} : 0;
  }
  void set_in_page(Page& page, u32 begin, u32 end, bool is_undefined);
  /// Whether each byte is as `is_undefined` says.
  bool is_all(Span span, bool is_undefined) const;

  Address base_;
  std::vector<Page> pages_;
  u64 count_ = 0;
};

}  // namespace warpsight::check
