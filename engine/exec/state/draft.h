#pragma once

#include <span>

#include "engine/exec/device_memory.h"
#include "engine/exec/memory/update.h"
#include "engine/exec/state/line_index.h"
#include "engine/exec/state/sharded.h"

namespace warpsight::exec {

/// The range of addresses over which each instruction has used global memory in each role.
class Extents {
 public:
  enum Role : u32 { LooseLoad, ExactLoad, Store, Deferred, roles };

  struct Extent {
    Address begin = ~Address{0}, end = 0;
  };

  void reset(std::size_t instructions);

  void widen(u32 instruction, Role role, Address begin, Address end) {
    Extent& extent = extents_[instruction * roles + role];
    if (extent.end == 0) used_.push_back(instruction * roles + role);
    extent = {std::min(extent.begin, begin), std::max(extent.end, end)};
  }
  void absorb(const Extents& other);

  /// Makes those instructions exact whose ranges show that they may not be loose. Returns whether there were any.
  bool tighten(std::vector<u8>& exact) const;

 private:
  std::vector<Extent> extents_;
  std::vector<u32> used_;
};

/// What some blocks have done to global memory while they ran ahead of their turn. Memory itself stays as it is until
/// the draft is committed.
///
/// Most instructions are *loose*: a load reads memory and leaves no record, and an atomic with no result is put off.
/// That is right unless their Extents meet others'. An *exact* one sees the draft's own stores, and notes each byte
/// that it takes from memory. Any call throws WarpFaulted if the draft gets too large.
class Draft {
 public:
  using ByteMask = __uint128_t;

  struct Line {
    explicit Line(u64 line) : number(line) {}  // NOLINT(*-member-init): only written bytes are ever read

    Address address() const { return number * Footprint::line_bytes; }

    ByteMask written = 0, read = 0;
    u64 number;
    std::array<std::byte, Footprint::line_bytes> bytes;
  };

  /// A range within one shard that holds bytes which were written, or read exactly.
  struct Span {
    Address address() const { return begin; }

    Address begin, end;
    bool is_written;
  };

  explicit Draft(const DeviceMemory& memory) : memory_(memory) {}

  /// Empties it. `exact` has an entry for each instruction.
  void begin(const std::vector<u8>& exact, Extents& extents);
  /// Prepares it for readers of `spans`, or of `lines` by shard.
  void seal_spans();
  void seal_lines() { lines_.seal(); }

  /// The accesses that follow are this instruction's. Returns whether it is exact.
  bool enter(u32 instruction) {
    instruction_ = instruction;
    return exact_[instruction] != 0;
  }
  void read_loosely(Address begin, Address end) { extents_->widen(instruction_, Extents::LooseLoad, begin, end); }
  /// Returns whether the draft has written any of these bytes.
  bool read_exactly(Address begin, Address end);
  /// Of either kind, for `data` that has just been copied from memory.
  void read(Address address, std::span<std::byte> data);
  /// For a reader that cannot be shown the draft's own stores, such as a texture's filter. It must be loose.
  void read_in_place(Address begin, Address end);
  void write(Address address, const std::byte* data, Bytes bytes);
  /// Like Place::update.
  void update(Address address, Update how, std::span<const std::byte> operand, std::byte* old);

  /// In lines, and what takes as much room.
  u64 size() const { return lines_.items.size() + deferred_.items.size() / 8; }
  bool has_exact_reads() const { return has_exact_reads_; }
  const Sharded<Line>& lines() const { return lines_; }
  const Sharded<Span>& spans() const { return spans_; }
  bool has_deferred() const { return !deferred_.items.empty(); }

  void commit_stores() const;
  void commit_stores(unsigned shard) const;
  void commit_deferred(unsigned shard) const;

 private:
  struct Deferred {
    Address address() const { return at; }

    Address at;
    u64 operand;
    Update how;
    u8 bytes;
  };

  /// Calls `visit(line, offset in it, bytes, offset in the range)` for each line of a range.
  template <class Visit>
  void each_piece(Address begin, Address end, Visit visit);
  void commit_line(const Line& line) const;
  void overlay(Address address, std::span<std::byte> data);
  void defer(Address address, Update how, std::span<const std::byte> operand);

  const DeviceMemory& memory_;
  const u8* exact_ = nullptr;
  Extents* extents_ = nullptr;
  u32 instruction_ = 0;
  bool has_exact_reads_ = false;
  bool only_adds_words_ = true;  ///< Of integers, so those to one address can be added up beforehand.
  LineIndex index_;
  Line* last_line_ = nullptr;
  Sharded<Line> lines_;
  Sharded<Span> spans_;
  Sharded<Deferred> deferred_;
  std::array<u32, 4096> last_deferred_{};  ///< By the word's address; a guess at an index.
};

}  // namespace warpsight::exec
