#pragma once

#include "logformat/store/page_cache.h"

namespace warpsight::log {

/// Picks the groups and terms of a query out of stored rows.
class RowCounts {
 public:
  /// Throws std::invalid_argument if the query does not fit the log. Both must outlive this.
  RowCounts(const SeriesQuery& query, const FileReader& file);

  std::uint32_t groups() const { return groups_; }
  std::size_t size() const { return groups_ * query_.terms.size(); }

  /// Adds to `size()` sums, by group and then by term.
  void add(PageCache& pages, LevelRow row, std::uint64_t* sums) const;
  /// Whether the whole chip counted none of the terms.
  bool all_zero(PageCache& pages, LevelRow row) const;

 private:
  void add_units(PageCache& pages, LevelRow row, Term term, std::uint64_t* sums) const;
  void add_members(const SparseRow& row, std::uint64_t* sums) const;
  std::uint64_t chip_count(CountsView columns, Term term) const;

  const SeriesQuery& query_;
  const FileReader& file_;
  std::uint32_t groups_ = 0;
  std::vector<GroupMember> members_;  ///< By subject.
  std::vector<std::vector<std::uint32_t>> terms_of_column_;
};

}  // namespace warpsight::log
