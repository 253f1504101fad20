#include "logformat/store/row_counts.h"

#include <algorithm>
#include <numeric>

#include "logformat/schema/source.h"

namespace warpsight::log {
namespace {

/// `own` is a metric's columns, of one unit or of the chip.
std::uint64_t count_of(Term term, const std::uint64_t* own, std::size_t columns) {
  return term.category != none ? own[term.category] : std::accumulate(own, own + columns, std::uint64_t{0});
}

}  // namespace

RowCounts::RowCounts(const SeriesQuery& query, const FileReader& file)
    : query_(query), file_(file), groups_(groups_of(query, file.layout())), members_(query.members) {
  if (query.split != SeriesQuery::Split::Members) return;
  std::sort(members_.begin(), members_.end(),
            [](const GroupMember& a, const GroupMember& b) { return a.subject < b.subject; });
  terms_of_column_.resize(file.layout().columns());
  for (std::uint32_t index = 0; index < query.terms.size(); ++index) {
    const Term term = query.terms[index];
    const Layout::Place& place = file.layout().place(term.metric);
    for (std::uint32_t category = 0; category < place.columns; ++category) {
      if (term.category != none && term.category != category) continue;
      terms_of_column_[place.first_column + category].push_back(index);
    }
  }
}

void RowCounts::add(PageCache& pages, LevelRow row, std::uint64_t* sums) const {
  switch (query_.split) {
    case SeriesQuery::Split::Members: return add_members(pages.sparse(row, query_.subject), sums);
    case SeriesQuery::Split::Units:
      for (const Term term : query_.terms) add_units(pages, row, term, sums++);
      return;
    case SeriesQuery::Split::Chip:
      const CountsView columns = pages.dense(row, ChipPart);
      for (const Term term : query_.terms) *sums++ += chip_count(columns, term);
  }
}

bool RowCounts::all_zero(PageCache& pages, LevelRow row) const {
  const CountsView columns = pages.dense(row, ChipPart);
  return std::all_of(query_.terms.begin(), query_.terms.end(),
                     [&](Term term) { return chip_count(columns, term) == 0; });
}

std::uint64_t RowCounts::chip_count(CountsView columns, Term term) const {
  const Layout::Place& place = file_.layout().place(term.metric);
  return count_of(term, &columns[place.first_column], place.columns);
}

void RowCounts::add_units(PageCache& pages, LevelRow row, Term term, std::uint64_t* sums) const {
  const CountsView values = pages.dense(row, FirstUnitsPart + term.metric);
  const std::size_t columns = file_.layout().place(term.metric).columns;
  const std::size_t stride = query_.terms.size();
  if (columns == 1 && stride == 1) return add_counts({sums, values.size()}, values);
  for (std::size_t first = 0; first < values.size(); first += columns, sums += stride) {
    *sums += count_of(term, &values[first], columns);
  }
}

void RowCounts::add_members(const SparseRow& row, std::uint64_t* sums) const {
  std::uint32_t kernel = none;
  std::uint32_t program = none;
  for (const SparseCount& count : row) {
    const std::vector<std::uint32_t>& terms = terms_of_column_[count.column];
    if (terms.empty()) continue;
    if (count.kernel != kernel) {
      kernel = count.kernel;
      const LaunchRecord* launch = file_.catalog().kernel(kernel);
      program = launch != nullptr ? launch->program : none;
    }
    auto member = std::partition_point(members_.begin(), members_.end(),
                                       [&](const GroupMember& other) { return other.subject < count.subject; });
    for (; member != members_.end() && member->subject == count.subject; ++member) {
      if (member->program != none && member->program != program) continue;
      for (const std::uint32_t term : terms) sums[member->group * query_.terms.size() + term] += count.value;
    }
  }
}

}  // namespace warpsight::log
