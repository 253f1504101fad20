#include "logformat/reader.h"

#include "logformat/schema/source.h"
#include "logformat/store/format.h"

namespace warpsight::log {
namespace {

/// Gives the store's errors the log's name.
template <class Action>
auto naming(const std::string& path, const Action& action) {
  try {
    return action();
  } catch (const StoreError& error) {
    throw damaged_log(path, error);
  }
}

}  // namespace

Reader::Reader(std::string path, std::unique_ptr<LogSource> source)
    : path_(std::move(path)), source_(std::move(source)) {}
Reader::~Reader() = default;

const std::string& Reader::path() const { return path_; }
const Catalog& Reader::catalog() const { return source_->catalog(); }
const Layout& Reader::layout() const { return source_->layout(); }

bool Reader::refresh() {
  return naming(path_, [&] { return source_->refresh(); });
}

Totals Reader::totals(Range range) {
  return naming(path_, [&] { return source_->totals(range); });
}

std::vector<SparseCount> Reader::totals_by(Subject subject, Range range) {
  return naming(path_, [&] { return source_->totals_by(subject, range); });
}

Counts Reader::totals_by_unit(Term term, Range range) {
  return naming(path_, [&] { return source_->totals_by_unit(term, range); });
}

Series Reader::series(const SeriesQuery& query) {
  return naming(path_, [&] { return source_->series(query); });
}

std::vector<Extremes> Reader::extremes(const ExtremesQuery& query) {
  return naming(path_, [&] { return source_->extremes(query); });
}

BlocksInRange Reader::blocks(Range range, std::uint64_t limit) {
  return naming(path_, [&] { return source_->blocks(range, limit); });
}

Detail Reader::detail(Range range, std::uint32_t sm) {
  return naming(path_, [&] { return source_->detail(range, sm); });
}

AddressMap Reader::addresses(const AddressQuery& query) {
  return naming(path_, [&] { return source_->addresses(query); });
}

PipelineInRange Reader::pipeline(Range range, std::uint64_t limit) {
  return naming(path_, [&] { return source_->pipeline(range, limit); });
}

Snapshot Reader::snapshot(std::uint64_t index) {
  return naming(path_, [&] { return source_->snapshot(index); });
}

std::optional<std::string> Reader::source(const std::string& source_path) {
  return naming(path_, [&] { return source_->source(source_path); });
}

}  // namespace warpsight::log
