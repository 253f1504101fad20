#pragma once

#include "logformat/schema/source.h"
#include "logformat/store/address_reader.h"
#include "logformat/store/extremes_index.h"
#include "logformat/store/spans.h"

namespace warpsight::log {

/// Answers from a file on this machine. A query that does not fit the log throws std::invalid_argument.
class LocalSource final : public LogSource {
 public:
  /// Without `make_rate`, a query for extremes cannot have a formula.
  explicit LocalSource(const std::string& path, RateMaker make_rate = nullptr)
      : file_(path), cache_(file_, cached_bytes), extremes_(file_, cache_, make_rate) {}

  bool refresh() override;
  const Catalog& catalog() const override { return file_.catalog(); }
  const Layout& layout() const override { return file_.layout(); }

  Totals totals(Range range) override;
  std::vector<SparseCount> totals_by(Subject subject, Range range) override;
  Counts totals_by_unit(Term term, Range range) override;
  Series series(const SeriesQuery& query) override;
  std::vector<Extremes> extremes(const ExtremesQuery& query) override { return extremes_.find(query); }
  BlocksInRange blocks(Range range, std::uint64_t limit) override;
  Detail detail(Range range, std::uint32_t sm) override;
  AddressMap addresses(const AddressQuery& query) override { return addresses_.read(query); }
  PipelineInRange pipeline(Range range, std::uint64_t limit) override;
  Snapshot snapshot(std::uint64_t index) override;
  std::optional<std::string> source(const std::string& path) override;

  /// The records as they were given to the writer, for copying a log. A sample comes without its detail.
  Sample sample(std::uint64_t index);
  std::vector<BlockRecord> block_rows(std::uint64_t first, std::uint64_t count);
  std::string events_from(std::uint64_t offset) { return file_.events_from(offset); }
  Detail detail_batch(const BatchInfo& batch, std::uint32_t sm);
  std::string bytes_of(const BatchInfo& batch) { return file_.read_bytes(batch.offset, batch.size); }

 private:
  static constexpr std::size_t cached_bytes = 128 << 20;

  Extremes stored_extremes(LevelRow row, std::uint32_t signal);

  FileReader file_;
  PageCache cache_;
  ExtremesIndex extremes_;
  AddressReader addresses_{file_};
  std::vector<Range> block_groups_;  ///< What each full group of block records spans, once it has been read.
};

}  // namespace warpsight::log
