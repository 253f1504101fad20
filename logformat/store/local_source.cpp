#include "logformat/store/local_source.h"

#include <algorithm>

#include "logformat/store/detail.h"
#include "logformat/store/pipeline_store.h"
#include "logformat/store/pooling.h"
#include "logformat/store/row_counts.h"

namespace warpsight::log {
namespace {

constexpr std::uint64_t blocks_per_group = 4096;
constexpr std::uint64_t max_series_counts = 1 << 26;

}  // namespace

bool LocalSource::refresh() {
  if (!file_.refresh()) return false;
  cache_.forget_tail();
  extremes_.forget_tail();
  return true;
}

Extremes LocalSource::stored_extremes(LevelRow row, std::uint32_t signal) {
  if (row.level > 0) return cache_.extremes(row)[signal];
  const Range span = cycles_of(file_.end_cycles(), {row.index, row.index + 1});
  Extremes own;
  own.add(layout().signal(signal, cache_.dense(row, ChipPart), static_cast<double>(span.cycles()),
                          file_.catalog().timebase.slowness(span.from, span.to)));
  return own;
}

Totals LocalSource::totals(Range range) {
  const SampleSpan samples = samples_in(file_.end_cycles(), range);
  Totals sum{cycles_of(file_.end_cycles(), samples), samples.last - samples.first, Counts(layout().columns())};
  for_each_row(file_, samples, [&](LevelRow row) { add_counts(sum.counts, cache_.dense(row, ChipPart)); });
  return sum;
}

std::vector<SparseCount> LocalSource::totals_by(Subject subject, Range range) {
  require_fit(subject <= Subject::Buffer);
  SparseRow sum;
  SparseRow scratch;
  const SampleSpan samples = samples_in(file_.end_cycles(), range);
  for_each_row(file_, samples, [&](LevelRow row) { add_sparse(sum, cache_.sparse(row, subject), scratch); });
  return share_out_pools(std::move(sum), catalog(), cycles_of(file_.end_cycles(), samples));
}

Counts LocalSource::totals_by_unit(Term term, Range range) {
  const SeriesQuery query{.terms = {term}, .split = SeriesQuery::Split::Units};
  const RowCounts picker{query, file_};
  Counts sums(picker.size());
  for_each_row(file_, samples_in(file_.end_cycles(), range),
               [&](LevelRow row) { picker.add(cache_, row, sums.data()); });
  return sums;
}

Series LocalSource::series(const SeriesQuery& query) {
  const RowCounts picker{query, file_};
  require_fit(std::is_sorted(query.edges.begin(), query.edges.end()));
  require_fit(query.signal == none || query.signal < layout().signals());
  Series result{.groups = picker.groups(), .terms = static_cast<std::uint32_t>(query.terms.size())};
  const std::vector<SampleSpan> bins = samples_of_bins(file_.end_cycles(), query.edges);
  const std::size_t bin_size = picker.size();
  require_fit(bin_size <= max_series_counts / std::max<std::size_t>(bins.size(), 1));
  result.counts.resize(bins.size() * bin_size);
  result.extremes.resize(query.signal == none ? 0 : bins.size());

  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    result.bins.push_back(cycles_of(file_.end_cycles(), bins[bin]));
    std::uint64_t* sums = result.counts.data() + bin * bin_size;
    if (bin > 0 && bins[bin] == bins[bin - 1]) {  // Zoomed in, one sample fills many pixels.
      std::copy_n(sums - bin_size, bin_size, sums);
      if (query.signal != none) result.extremes[bin] = result.extremes[bin - 1];
      continue;
    }
    for_each_row(file_, bins[bin], [&](LevelRow row) {
      if (query.signal != none) result.extremes[bin].add(stored_extremes(row, query.signal));
      picker.add(cache_, row, sums);
    });
  }
  return result;
}

std::vector<BlockRecord> LocalSource::block_rows(std::uint64_t first, std::uint64_t count) {
  first = std::min(first, catalog().blocks);
  return file_.read_blocks(first, std::min(count, catalog().blocks - first));
}

BlocksInRange LocalSource::blocks(Range range, std::uint64_t limit) {
  BlocksInRange found;
  for (std::uint64_t group = 0; group * blocks_per_group < catalog().blocks; ++group) {
    if (group < block_groups_.size() && !block_groups_[group].overlaps(range)) continue;
    const std::vector<BlockRecord> rows = block_rows(group * blocks_per_group, blocks_per_group);
    Range spanned{Range{}.to, 0};
    for (const BlockRecord& block : rows) {
      const Range stay{block.start_cycle, std::max(block.end_cycle, block.start_cycle + 1)};
      spanned = {std::min(spanned.from, stay.from), std::max(spanned.to, stay.to)};
      // The table has no checksum, and views index by SM.
      if (block.sm >= std::max(catalog().run.chip.sms, 1U)) throw StoreError("a block ran on an SM that is not there");
      if (stay.overlaps(range)) found.blocks.push_back(block);
    }
    if (group == block_groups_.size() && rows.size() == blocks_per_group) block_groups_.push_back(spanned);
    if (found.blocks.size() > limit) return {.too_many = true};
  }
  return found;
}

Detail LocalSource::detail_batch(const BatchInfo& batch, std::uint32_t sm) {
  return decode_detail(file_.read_bytes(batch.offset, batch.size), sm);
}

Detail LocalSource::detail(Range range, std::uint32_t sm) {
  return select_detail(catalog().details, range, [&](const BatchInfo& batch) { return detail_batch(batch, sm); });
}

PipelineInRange LocalSource::pipeline(Range range, std::uint64_t limit) { return read_pipeline(file_, range, limit); }

Snapshot LocalSource::snapshot(std::uint64_t index) {
  require_fit(index < catalog().snapshots.size());
  const BatchInfo& batch = catalog().snapshots[index];
  return decode_snapshot(file_.read_bytes(batch.offset, batch.size));
}

std::optional<std::string> LocalSource::source(const std::string& path) {
  for (const SourceInfo& text : catalog().sources) {
    if (text.path == path) return file_.read_bytes(text.offset, text.size);
  }
  return {};
}

Sample LocalSource::sample(std::uint64_t index) {
  const LevelRow row{0, index};
  Sample stored{.end_cycle = file_.end_cycles()[index]};
  for (std::uint32_t metric = 0; metric < layout().metrics(); ++metric) {
    const CountsView values = cache_.dense(row, FirstUnitsPart + metric);
    stored.values.insert(stored.values.end(), values.begin(), values.end());
  }
  for (const SparseCount& count : cache_.sparse(row, Subject::Stream)) {
    if (stored.kernels.empty() || stored.kernels.back().kernel != count.kernel ||
        stored.kernels.back().stream != count.subject) {
      stored.kernels.push_back({count.kernel, count.subject, Counts(layout().columns())});
    }
    stored.kernels.back().columns[count.column] += count.value;
  }
  stored.instructions = cache_.sparse(row, Subject::Instruction);
  stored.buffers = cache_.sparse(row, Subject::Buffer);
  return stored;
}

}  // namespace warpsight::log
