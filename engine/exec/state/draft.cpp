#include "engine/exec/state/draft.h"

#include <algorithm>

#include "engine/exec/state/context.h"

namespace warpsight::exec {
namespace {

constexpr u64 most_draft_lines = 1 << 19;

Draft::ByteMask mask_of(unsigned offset, unsigned bytes) {
  return ~Draft::ByteMask{0} >> (Footprint::line_bytes - bytes) << offset;
}

void copy_masked(std::byte* to, const std::byte* from, Draft::ByteMask mask) {
  for (; mask != 0; mask >>= 64, to += 64, from += 64) {
    for (auto left = static_cast<u64>(mask); left != 0;) {
      const int first = std::countr_zero(left), count = std::countr_one(left >> first);
      std::memcpy(to + first, from + first, count);
      left &= left + (left & -left);
    }
  }
}

/// Ranges that are asked, once all are added, whether they meet another.
class RangeUnion {
 public:
  void add(Extents::Extent extent) { ranges_.push_back(extent); }

  void seal() {
    std::ranges::sort(ranges_, {}, &Extents::Extent::begin);
    for (std::size_t i = 1; i < ranges_.size(); ++i) ranges_[i].end = std::max(ranges_[i].end, ranges_[i - 1].end);
  }

  bool meets(Extents::Extent extent) const {
    const auto later = std::ranges::lower_bound(ranges_, extent.end, {}, &Extents::Extent::begin);
    return later != ranges_.begin() && later[-1].end > extent.begin;
  }

 private:
  std::vector<Extents::Extent> ranges_;
};

}  // namespace

void Extents::reset(std::size_t instructions) {
  for (const u32 index : used_) extents_[index] = {};
  used_.clear();
  extents_.resize(std::max(extents_.size(), instructions * roles));
}

void Extents::absorb(const Extents& other) {
  for (const u32 index : other.used_)
    widen(index / roles, static_cast<Role>(index % roles), other.extents_[index].begin, other.extents_[index].end);
}

bool Extents::tighten(std::vector<u8>& exact) const {
  RangeUnion changed, not_deferred;
  for (const u32 index : used_) {
    if (index % roles == Store || index % roles == Deferred) changed.add(extents_[index]);
    if (index % roles != Deferred) not_deferred.add(extents_[index]);
  }
  changed.seal();
  not_deferred.seal();
  bool any = false;
  for (const u32 index : used_) {
    if ((index % roles == LooseLoad && changed.meets(extents_[index])) ||
        (index % roles == Deferred && not_deferred.meets(extents_[index]))) {
      exact[index / roles] = 1;
      any = true;
    }
  }
  return any;
}

void Draft::begin(const std::vector<u8>& exact, Extents& extents) {
  exact_ = exact.data();
  extents_ = &extents;
  has_exact_reads_ = false;
  only_adds_words_ = true;
  index_.clear();
  last_line_ = nullptr;
  lines_.items.clear();
  deferred_.items.clear();
}

void Draft::seal_spans() {
  // A kernel takes turns among a few arrays, so a line most likely goes on from one of the last few spans.
  constexpr std::size_t spans_to_try = 6;
  std::vector<Span>& spans = spans_.items;
  spans.clear();
  for (const Line& line : lines_.items) {
    const ByteMask used = line.written | line.read;
    const auto low = static_cast<u64>(used), high = static_cast<u64>(used >> 64);
    const Span span{line.address() + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)),
                    line.address() + (high != 0 ? 64 + std::bit_width(high) : std::bit_width(low)), line.written != 0};
    const auto oldest = spans.rbegin() + static_cast<std::ptrdiff_t>(std::min(spans.size(), spans_to_try));
    const auto before = std::find_if(spans.rbegin(), oldest, [&](const Span& one) {
      return one.end == span.begin && one.is_written == span.is_written;
    });
    if (before != oldest && span.begin % Footprint::region_bytes != 0) {
      before->end = span.end;
    } else {
      spans.push_back(span);
    }
  }
  spans_.seal();
  deferred_.seal();
}

template <class Visit>
void Draft::each_piece(Address begin, Address end, Visit visit) {
  for (Address at = begin; at < end;) {
    const u64 number = at / Footprint::line_bytes;
    if (last_line_ == nullptr || last_line_->number != number) {
      const u32 index = index_.add(number);
      if (index == most_draft_lines) throw WarpFaulted{};
      last_line_ = index < lines_.items.size() ? &lines_.items[index] : &lines_.items.emplace_back(number);
    }
    const auto offset = static_cast<unsigned>(at % Footprint::line_bytes);
    const auto bytes = static_cast<unsigned>(std::min(Footprint::line_bytes - offset, end - at));
    visit(*last_line_, offset, bytes, at - begin);
    at += bytes;
  }
}

bool Draft::read_exactly(Address begin, Address end) {
  extents_->widen(instruction_, Extents::ExactLoad, begin, end);
  has_exact_reads_ = true;
  bool is_own = false;
  each_piece(begin, end, [&](Line& line, unsigned offset, unsigned bytes, Bytes /*done*/) {
    const ByteMask mask = mask_of(offset, bytes);
    line.read |= mask & ~line.written;
    is_own |= (mask & line.written) != 0;
  });
  return is_own;
}

void Draft::overlay(Address address, std::span<std::byte> data) {
  if (!read_exactly(address, address + data.size())) return;
  each_piece(address, address + data.size(), [&](const Line& line, unsigned offset, unsigned bytes, Bytes done) {
    copy_masked(&data[done], &line.bytes[offset], (line.written & mask_of(offset, bytes)) >> offset);
  });
}

void Draft::read(Address address, std::span<std::byte> data) {
  exact_[instruction_] != 0 ? overlay(address, data) : read_loosely(address, address + data.size());
}

void Draft::read_in_place(Address begin, Address end) {
  if (exact_[instruction_] != 0) throw WarpFaulted{};
  read_loosely(begin, end);
}

void Draft::write(Address address, const std::byte* data, Bytes count) {
  extents_->widen(instruction_, Extents::Store, address, address + count);
  each_piece(address, address + count, [&](Line& line, unsigned offset, unsigned bytes, Bytes done) {
    bytes == 4 ? std::memcpy(&line.bytes[offset], data + done, 4)
               : std::memcpy(&line.bytes[offset], data + done, bytes);
    line.written |= mask_of(offset, bytes);
  });
}

void Draft::update(Address address, Update how, std::span<const std::byte> operand, std::byte* old) {
  if (old == nullptr && exact_[instruction_] == 0 && how.action < Update::Action::Exchange)
    return defer(address, how, operand);
  std::array<std::byte, 16> value;
  for (Bytes done = 0; done < operand.size(); done += value.size()) {
    const auto bytes = static_cast<unsigned>(std::min(value.size(), operand.size() - done));
    const Address at = address + done;
    std::memcpy(value.data(), memory_.host(at), bytes);
    overlay(at, {value.data(), bytes});
    if (old != nullptr) std::memcpy(old + done, value.data(), bytes);
    if (update_bytes(value.data(), how, operand.data() + done, bytes, true)) write(at, value.data(), bytes);
  }
}

void Draft::defer(Address address, Update how, std::span<const std::byte> operand) {
  extents_->widen(instruction_, Extents::Deferred, address, address + operand.size());
  std::vector<Deferred>& all = deferred_.items;
  if (all.size() >= 8 * most_draft_lines) throw WarpFaulted{};
  only_adds_words_ &= how.action == Update::Action::Add && operand.size() == sizeof(u32) && !is_float(how.type);
  if (only_adds_words_) {
    u32 word = 0;
    std::memcpy(&word, operand.data(), sizeof word);
    u32& last = last_deferred_[address / sizeof word % last_deferred_.size()];
    if (last < all.size() && all[last].at == address) {
      all[last].operand += word;
    } else {
      last = static_cast<u32>(all.size());
      all.push_back({address, word, how, sizeof word});
    }
    return;
  }
  for (Bytes done = 0; done < operand.size(); done += all.back().bytes) {
    const Address at = address + done;
    all.push_back({at, 0, how, static_cast<u8>(std::min(sizeof(u64) - at % sizeof(u64), operand.size() - done))});
    std::memcpy(&all.back().operand, &operand[done], all.back().bytes);
  }
}

void Draft::commit_line(const Line& line) const {
  if (line.written == ~ByteMask{0}) {
    std::memcpy(memory_.host(line.address()), line.bytes.data(), line.bytes.size());
  } else {
    copy_masked(memory_.host(line.address()), line.bytes.data(), line.written);
  }
}

void Draft::commit_stores() const {
  for (const Line& line : lines_.items) commit_line(line);
}

void Draft::commit_stores(unsigned shard) const {
  lines_.each(shard, [&](const Line& line) { commit_line(line); });
}

void Draft::commit_deferred(unsigned shard) const {
  deferred_.each(shard, [&](const Deferred& one) {
    update_bytes(memory_.host(one.at), one.how, reinterpret_cast<const std::byte*>(&one.operand), one.bytes, true);
  });
}

}  // namespace warpsight::exec
