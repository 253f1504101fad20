#include "logformat/store/page_cache.h"

#include <algorithm>
#include <cstring>

#include "support/check.h"

namespace warpsight::log {

std::size_t PageCache::width(std::uint32_t part) const {
  return part == ChipPart ? file_.layout().columns() : file_.layout().place(part - FirstUnitsPart).values();
}

CountsView PageCache::dense(LevelRow row, std::uint32_t part) {
  return CountsView{find(row, part).words}.subspan(row.index % page_rows * width(part), width(part));
}

std::span<const Extremes> PageCache::extremes(LevelRow row) {
  const std::size_t signals = file_.layout().signals();
  return std::span{find(row, ExtremesPart).extremes}.subspan(row.index % page_rows * signals, signals);
}

const SparseRow& PageCache::sparse(LevelRow row, Subject subject) {
  decode_sparse(find(row, KernelsPart + static_cast<std::uint32_t>(subject)).sparse_rows[row.index % page_rows],
                decoded_);
  for (const SparseCount& count : decoded_) {
    if (count.column >= file_.layout().columns()) throw StoreError("a count has no column");
  }
  return decoded_;
}

template <class Predicate>
void PageCache::forget(const Predicate& predicate) {
  std::erase_if(pages_, [&](const auto& entry) { return predicate(entry.second); });
  bytes_ = 0;
  for (const auto& entry : pages_) bytes_ += entry.second.size();
}

void PageCache::forget_tail() {
  forget([](const Page& page) { return page.is_tail; });
}

const PageCache::Page& PageCache::find(LevelRow row, std::uint32_t part) {
  const std::uint64_t number = row.index / page_rows;
  const std::uint64_t key = (number * max_levels + row.level) * (FirstUnitsPart + file_.layout().metrics()) + part;
  auto found = pages_.find(key);
  if (found == pages_.end()) {
    if (bytes_ > capacity_bytes_) {
      std::vector<std::uint64_t> uses;
      for (const auto& entry : pages_) uses.push_back(entry.second.last_use);
      std::sort(uses.begin(), uses.end());
      forget([median = uses[uses.size() / 2]](const Page& page) { return page.last_use <= median; });
    }
    found = pages_.try_emplace(key).first;
    try {
      load(found->second, row.level, number, part);
    } catch (...) {
      pages_.erase(found);
      throw;
    }
    bytes_ += found->second.size();
  }
  found->second.last_use = ++uses_;
  return found->second;
}

void PageCache::load(Page& page, unsigned level, std::uint64_t number, std::uint32_t part) {
  WARPSIGHT_CHECK(level < max_levels && part < FirstUnitsPart + file_.layout().metrics());
  const std::size_t rows = std::min<std::uint64_t>(file_.rows(level) - number * page_rows, page_rows);
  page.is_tail = file_.is_tail(level, number);
  if (part == ExtremesPart) {
    const std::string bytes = file_.read_part(level, number, part);
    page.extremes.resize(rows * file_.layout().signals());
    if (bytes.size() != page.extremes.size() * sizeof(Extremes)) throw StoreError("a page is malformed");
    std::memcpy(static_cast<void*>(page.extremes.data()), bytes.data(), bytes.size());
  } else if (part != ChipPart && part < FirstUnitsPart) {
    page.bytes = file_.read_part(level, number, part);
    page.sparse_rows = split_sparse(page.bytes);
    if (page.sparse_rows.size() != rows) throw StoreError("a page is malformed");
  } else {
    page.words.resize(rows * width(part));
    if (part != ChipPart && level == 0 && !page.is_tail) {
      file_.read_metric(part - FirstUnitsPart, number, rows, page.words);
    } else {
      decode_dense(file_.read_part(level, number, part), page.words);
    }
  }
}

}  // namespace warpsight::log
