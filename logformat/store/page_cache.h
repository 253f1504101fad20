#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "logformat/schema/queries.h"
#include "logformat/store/codec.h"
#include "logformat/store/file_reader.h"

namespace warpsight::log {

struct LevelRow {
  unsigned level = 0;
  std::uint64_t index = 0;

  std::uint64_t first_sample() const { return index << level * level_bits; }
};

/// Rows of any level, from decoded pages of which a bounded amount is kept. A view lasts until the next call.
class PageCache {
 public:
  PageCache(FileReader& file, std::size_t capacity_bytes) : file_(file), capacity_bytes_(capacity_bytes) {}

  /// `part` is ChipPart or a metric's units.
  CountsView dense(LevelRow row, std::uint32_t part);
  /// For levels above 0.
  std::span<const Extremes> extremes(LevelRow row);
  const SparseRow& sparse(LevelRow row, Subject subject);

  /// Call this when the file has moved to another commit.
  void forget_tail();

 private:
  struct Page {
    Counts words;
    std::vector<Extremes> extremes;
    std::string bytes;
    std::vector<std::string_view> sparse_rows;  ///< Into `bytes`.
    bool is_tail = false;
    std::uint64_t last_use = 0;

    std::size_t size() const { return (words.size() + extremes.size()) * sizeof(std::uint64_t) + bytes.size() + 256; }
  };

  const Page& find(LevelRow row, std::uint32_t part);
  void load(Page& page, unsigned level, std::uint64_t number, std::uint32_t part);
  std::size_t width(std::uint32_t part) const;
  template <class Predicate>
  void forget(const Predicate& predicate);

  FileReader& file_;
  std::size_t capacity_bytes_;
  SparseRow decoded_;
  std::unordered_map<std::uint64_t, Page> pages_;
  std::uint64_t uses_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace warpsight::log
