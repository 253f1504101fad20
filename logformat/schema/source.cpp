#include "logformat/schema/source.h"

#include <algorithm>
#include <stdexcept>

namespace warpsight::log {
namespace {

constexpr std::uint32_t most_groups = 1 << 20;

}  // namespace

void require_fit(bool condition) {
  if (!condition) throw std::invalid_argument("the query does not fit this log");
}

std::uint32_t groups_of(const SeriesQuery& query, const Layout& layout) {
  for (const Term term : query.terms) {
    require_fit(term.metric < layout.metrics() &&
                (term.category == none || term.category < layout.place(term.metric).columns));
  }
  require_fit(query.split <= SeriesQuery::Split::Members && query.subject <= Subject::Buffer);
  std::uint32_t groups = 1;
  if (query.split == SeriesQuery::Split::Units && !query.terms.empty()) {
    groups = layout.place(query.terms[0].metric).units;
    for (const Term term : query.terms) require_fit(layout.place(term.metric).units == groups);
  } else if (query.split == SeriesQuery::Split::Members) {
    for (const GroupMember& member : query.members) {
      require_fit(member.group < most_groups);
      groups = std::max(groups, member.group + 1);
    }
  }
  return groups;
}

std::size_t rows_of(const ExtremesQuery& query, const Layout& layout) {
  require_fit(!query.formula.empty() || !query.counts.terms.empty());
  return groups_of(query.counts, layout) * (query.formula.empty() ? query.counts.terms.size() : 1);
}

}  // namespace warpsight::log
