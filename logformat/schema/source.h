#pragma once

#include <optional>
#include <string>
#include <vector>

#include "logformat/schema/catalog.h"
#include "logformat/schema/queries.h"

namespace warpsight::log {

/// Where a Reader's answers come from: a file, or a server. Reader describes each call. Throws StoreError on damage.
class LogSource {
 public:
  virtual ~LogSource() = default;

  virtual bool refresh() = 0;
  virtual const Catalog& catalog() const = 0;
  virtual const Layout& layout() const = 0;

  virtual Totals totals(Range range) = 0;
  virtual std::vector<SparseCount> totals_by(Subject subject, Range range) = 0;
  virtual Counts totals_by_unit(Term term, Range range) = 0;
  virtual Series series(const SeriesQuery& query) = 0;
  virtual std::vector<Extremes> extremes(const ExtremesQuery& query) = 0;
  virtual BlocksInRange blocks(Range range, std::uint64_t limit) = 0;
  virtual Detail detail(Range range, std::uint32_t sm) = 0;
  virtual AddressMap addresses(const AddressQuery& query) = 0;
  virtual PipelineInRange pipeline(Range range, std::uint64_t limit) = 0;
  virtual Snapshot snapshot(std::uint64_t index) = 0;
  virtual std::optional<std::string> source(const std::string& path) = 0;
};

/// Throws std::invalid_argument unless `condition` holds.
void require_fit(bool condition);
/// How many groups the answer to a query has. Throws std::invalid_argument if it cannot have one.
std::uint32_t groups_of(const SeriesQuery& query, const Layout& layout);
/// How many extremes each bin of the answer has.
std::size_t rows_of(const ExtremesQuery& query, const Layout& layout);

}  // namespace warpsight::log
