#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "engine/trace/decoding.h"
#include "engine/trace/header.h"
#include "logformat/schema/catalog.h"

namespace warpsight::trace {

/// A kernel's instructions in the order of their addresses, for the timing model and for the log.
struct OrderedCode {
  isa::Program program;
  std::vector<std::uint32_t> index_of;  ///< In `program`, by TracedCode::Entry::number.
  log::ProgramInfo info;                ///< Its first file is the listing.
  std::string listing;
};

/// What is known of one kernel's code. A trace holds no program, only what ran, so this grows as launches are read.
class TracedCode {
 public:
  struct Entry {
    std::uint32_t number = 0;
    std::uint32_t pc = 0;
    std::uint32_t source_line = 0;
    /// Every function counts its PCs from 0, so several instructions can share one. This is the rank among those.
    std::uint32_t layer = 0;
    std::string text;  ///< From NDST through WIDTH.
    DecodedLine decoding;
    Entry* followed_by = nullptr;  ///< The last time; nearly always the next time too.
  };

  /// `title` is unique among the run's kernels, like `address`.
  TracedCode(std::string title, Address address) : title_(std::move(title)), address_(address) {}

  /// Reads from NDST through WIDTH, and returns the instruction that stands there. `previous` may be null.
  Entry& take(Fields& fields, std::uint32_t pc, Entry* previous, const Header& header, const config::GpuConfig& gpu);

  /// Holds every instruction taken so far, and lives as long as this. The same one is returned until there are more.
  const OrderedCode& layout(unsigned architecture);

 private:
  std::string title_;
  Address address_;
  std::deque<Entry> entries_;
  std::multimap<std::uint32_t, Entry*> by_pc_;
  std::deque<OrderedCode> layouts_;
};

/// The TracedCode of each kernel of a run.
class CodeLibrary {
 public:
  /// `short_name` is what the log calls a new kernel's files.
  TracedCode& of(const Header& header, std::string_view short_name);

 private:
  std::map<std::string, TracedCode> codes_;
  std::map<std::string, unsigned> title_uses_;
};

}  // namespace warpsight::trace
