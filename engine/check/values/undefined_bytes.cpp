#include "engine/check/values/undefined_bytes.h"

#include <algorithm>

#include "engine/base/bits.h"

namespace warpsight::check {
namespace {

/// The bits of the word at `begin` that lie before `end`.
u64 mask_from(u64 begin, u64 end) {
  return ~u64{0} << begin % 64 & ~u64{0} >> (63 - (std::min(end, (begin | 63) + 1) - 1) % 64);
}

u32 count_of(u64 bits) {
  return bits == ~u64{0} ? 64 : count_bits(static_cast<u32>(bits)) + count_bits(static_cast<u32>(bits >> 32));
}

}  // namespace

void UndefinedBytes::set(Span span, bool is_undefined) {
  const u64 end = span.end - base_;
  if (is_undefined && ceil_div(end, page_bytes) > pages_.size()) pages_.resize(ceil_div(end, page_bytes));
  for (u64 at = span.begin - base_; at < end && at / page_bytes < pages_.size(); at = round_up(at + 1, page_bytes)) {
    Page& page = pages_[at / page_bytes];
    if (page.count == (is_undefined ? page_bytes : 0)) continue;
    count_ -= page.count;
    set_in_page(page, at % page_bytes, static_cast<u32>(std::min<u64>(end - at / page_bytes * page_bytes, page_bytes)),
                is_undefined);
    count_ += page.count;
  }
}

void UndefinedBytes::set_in_page(Page& page, u32 begin, u32 end, bool is_undefined) {
  if (end - begin == page_bytes) {
    page = {nullptr, is_undefined ? page_bytes : 0};
    return;
  }
  if (!page.bits) {
    page.bits = std::make_unique_for_overwrite<std::array<u64, page_words>>();
    page.bits->fill(page.count != 0 ? ~u64{0} : 0);
  }
  for (u32 at = begin; at < end; at = (at | 63) + 1) {
    u64& bits = (*page.bits)[at / 64];
    const u64 changed = mask_from(at, end) & (is_undefined ? ~bits : bits);
    if (changed == 0) continue;
    bits ^= changed;
    page.count += is_undefined ? count_of(changed) : 0 - count_of(changed);
  }
  if (page.count % page_bytes == 0) page.bits.reset();
}

void UndefinedBytes::copy(Span to, const UndefinedBytes& source, Address from) {
  // First, since the two may overlap.
  std::vector<Span> parts;
  for (Bytes done = 0, step = 0; done < to.bytes(); done += step) {
    const Address at = from + done;
    step = std::min(to.bytes() - done, round_up(at - source.base_ + 1, page_bytes) - (at - source.base_));
    const Span whole{at, at + step};
    if (source.is_all(whole, false)) continue;
    const bool is_whole = source.is_all(whole, true);
    for (Bytes byte = 0; byte < step; byte += is_whole ? step : 1) {
      if (source.at(at + byte, 1) == 0) continue;
      const Address target = to.begin + done + byte;
      if (parts.empty() || parts.back().end != target) parts.push_back({target, target});
      parts.back().end += is_whole ? step : 1;
    }
  }
  set(to, false);
  for (const Span& part : parts) set(part, true);
}

void UndefinedBytes::clear() {
  pages_.clear();
  count_ = 0;
}

bool UndefinedBytes::is_all(Span span, bool is_undefined) const {
  const u64 end = span.end - base_;
  for (u64 at = span.begin - base_; at < end;) {
    if (at / page_bytes >= pages_.size()) return !is_undefined;
    if (((is_undefined ? ~word(at / 64) : word(at / 64)) & mask_from(at, end)) != 0) return false;
    at = round_up(at + 1, pages_[at / page_bytes].bits ? 64 : page_bytes);
  }
  return true;
}

bool UndefinedBytes::any_in(Span span) const { return !is_all(span, false); }

bool UndefinedBytes::all_in(Span span) const { return is_all(span, true); }

bool UndefinedBytes::may_have_any_in(Span span) const {
  constexpr u64 most_pages = 64;
  const u64 first = (span.begin - base_) / page_bytes,
            end = std::min<u64>(ceil_div(span.end - base_, page_bytes), pages_.size());
  if (first + most_pages < end) return !empty();
  for (u64 page = first; page < end; ++page) {
    if (pages_[page].count != 0) return true;
  }
  return false;
}

}  // namespace warpsight::check
