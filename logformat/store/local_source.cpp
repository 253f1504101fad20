#include "logformat/store/local_source.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "logformat/store/detail.h"

namespace warpsight::log {
namespace {

constexpr std::uint64_t blocks_per_group = 4096;
constexpr std::uint64_t max_series_counts = 1 << 26;

void require_fit(bool condition) {
  if (!condition) throw std::invalid_argument("the query does not fit this log");
}

/// `own` is a metric's columns, of one unit or of the chip.
std::uint64_t count_of(Term term, const std::uint64_t* own, std::size_t columns) {
  return term.category != none ? own[term.category] : std::accumulate(own, own + columns, std::uint64_t{0});
}

}  // namespace

/// Finds the groups and terms that a sparse count belongs to.
class LocalSource::MemberIndex {
 public:
  MemberIndex(const SeriesQuery& query, const Layout& layout)
      : members_(query.members), terms_(query.terms.size()), terms_of_column_(layout.columns()) {
    std::sort(members_.begin(), members_.end(), [](const Member& a, const Member& b) { return a.subject < b.subject; });
    for (std::uint32_t index = 0; index < terms_; ++index) {
      const Term term = query.terms[index];
      const Layout::Place& place = layout.place(term.metric);
      for (std::uint32_t category = 0; category < place.columns; ++category) {
        if (term.category != none && term.category != category) continue;
        terms_of_column_[place.first_column + category].push_back(index);
      }
    }
  }

  void add(const SparseRow& row, const Catalog& catalog, std::uint64_t* sums) const {
    std::uint32_t kernel = none;
    std::uint32_t program = none;
    for (const SparseCount& count : row) {
      const std::vector<std::uint32_t>& terms = terms_of_column_[count.column];
      if (terms.empty()) continue;
      if (count.kernel != kernel) {
        kernel = count.kernel;
        const Kernel* launch = catalog.kernel(kernel);
        program = launch != nullptr ? launch->program : none;
      }
      auto member = std::partition_point(members_.begin(), members_.end(),
                                         [&](const Member& other) { return other.subject < count.subject; });
      for (; member != members_.end() && member->subject == count.subject; ++member) {
        if (member->program != none && member->program != program) continue;
        for (const std::uint32_t term : terms) sums[member->group * terms_ + term] += count.value;
      }
    }
  }

 private:
  std::vector<Member> members_;
  std::size_t terms_;
  std::vector<std::vector<std::uint32_t>> terms_of_column_;
};

bool LocalSource::refresh() {
  if (!file_.refresh()) return false;
  cache_.forget_tail();
  return true;
}

void LocalSource::check(Term term) const {
  require_fit(term.metric < layout().metrics() &&
              (term.category == none || term.category < layout().place(term.metric).columns));
}

const SparseRow& LocalSource::sparse(Row row, Subject subject) {
  require_fit(subject <= Subject::Buffer);
  cache_.sparse(row, KernelsPart + static_cast<std::uint32_t>(subject), decoded_);
  for (const SparseCount& count : decoded_) {
    if (count.column >= layout().columns()) throw StoreError("a count has no column");
  }
  return decoded_;
}

void LocalSource::add_chip(Row row, std::span<const Term> terms, std::uint64_t* sums) {
  const CountsView counts = cache_.dense(row, ChipPart);
  for (const Term term : terms) {
    const Layout::Place& place = layout().place(term.metric);
    *sums++ += count_of(term, &counts[place.first_column], place.columns);
  }
}

void LocalSource::add_units(Row row, Term term, std::uint64_t* sums, std::size_t stride) {
  const CountsView values = cache_.dense(row, FirstUnitsPart + term.metric);
  const std::size_t columns = layout().place(term.metric).columns;
  if (columns == 1 && stride == 1) return add_counts({sums, values.size()}, values);
  for (std::size_t first = 0; first < values.size(); first += columns, sums += stride) {
    *sums += count_of(term, &values[first], columns);
  }
}

Extremes LocalSource::extremes(Row row, std::uint32_t signal) {
  if (row.level > 0) return cache_.extremes(row)[signal];
  const auto cycles = static_cast<double>(cycles_of(file_.end_cycles(), {row.index, row.index + 1}).cycles());
  Extremes own;
  own.add(layout().signal(signal, cache_.dense(row, ChipPart), cycles));
  return own;
}

Totals LocalSource::totals(Range range) {
  const SampleSpan samples = samples_in(file_.end_cycles(), range);
  Totals sum{cycles_of(file_.end_cycles(), samples), samples.last - samples.first, Counts(layout().columns())};
  for_each_row(file_, samples, [&](Row row) { add_counts(sum.counts, cache_.dense(row, ChipPart)); });
  return sum;
}

std::vector<SparseCount> LocalSource::totals_by(Subject subject, Range range) {
  SparseRow sum;
  SparseRow scratch;
  for_each_row(file_, samples_in(file_.end_cycles(), range),
               [&](Row row) { add_sparse(sum, sparse(row, subject), scratch); });
  return sum;
}

Counts LocalSource::totals_by_unit(Term term, Range range) {
  check(term);
  Counts sums(layout().place(term.metric).units);
  for_each_row(file_, samples_in(file_.end_cycles(), range), [&](Row row) { add_units(row, term, sums.data(), 1); });
  return sums;
}

std::uint32_t groups_of(const SeriesQuery& query, const Layout& layout) {
  std::uint32_t groups = 1;
  if (query.split == SeriesQuery::Split::Units && !query.terms.empty()) {
    groups = layout.place(query.terms[0].metric).units;
    for (const Term term : query.terms) require_fit(layout.place(term.metric).units == groups);
  } else if (query.split == SeriesQuery::Split::Members) {
    for (const Member& member : query.members) {
      require_fit(member.group < max_series_counts);
      groups = std::max(groups, member.group + 1);
    }
  }
  return groups;
}

Series LocalSource::series(const SeriesQuery& query) {
  for (const Term term : query.terms) check(term);
  require_fit(std::is_sorted(query.edges.begin(), query.edges.end()));
  require_fit(query.signal == none || query.signal < layout().signals());
  Series result{.groups = groups_of(query, layout()), .terms = static_cast<std::uint32_t>(query.terms.size())};
  const std::vector<SampleSpan> bins = samples_of_bins(file_.end_cycles(), query.edges);
  const std::size_t bin_size = std::size_t{result.groups} * result.terms;
  require_fit(bin_size <= max_series_counts / std::max<std::size_t>(bins.size(), 1));
  result.counts.resize(bins.size() * bin_size);
  result.extremes.resize(query.signal == none ? 0 : bins.size());

  const MemberIndex members{query, layout()};
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    result.bins.push_back(cycles_of(file_.end_cycles(), bins[bin]));
    std::uint64_t* sums = result.counts.data() + bin * bin_size;
    if (bin > 0 && bins[bin] == bins[bin - 1]) {  // Zoomed in, one sample fills many pixels.
      std::copy_n(sums - bin_size, bin_size, sums);
      if (query.signal != none) result.extremes[bin] = result.extremes[bin - 1];
      continue;
    }
    for_each_row(file_, bins[bin], [&](Row row) {
      if (query.signal != none) result.extremes[bin].add(extremes(row, query.signal));
      if (query.split == SeriesQuery::Split::Chip) return add_chip(row, query.terms, sums);
      if (query.split == SeriesQuery::Split::Members) return members.add(sparse(row, query.subject), catalog(), sums);
      for (std::size_t term = 0; term < result.terms; ++term)
        add_units(row, query.terms[term], sums + term, result.terms);
    });
  }
  return result;
}

std::vector<BlockRecord> LocalSource::block_rows(std::uint64_t first, std::uint64_t count) {
  first = std::min(first, catalog().blocks);
  return file_.read_blocks(first, std::min(count, catalog().blocks - first));
}

Blocks LocalSource::blocks(Range range, std::uint64_t limit) {
  Blocks found;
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
  const Row row{0, index};
  Sample stored{.end_cycle = file_.end_cycles()[index]};
  for (std::uint32_t metric = 0; metric < layout().metrics(); ++metric) {
    const CountsView values = cache_.dense(row, FirstUnitsPart + metric);
    stored.values.insert(stored.values.end(), values.begin(), values.end());
  }
  for (const SparseCount& count : sparse(row, Subject::Stream)) {
    if (stored.kernels.empty() || stored.kernels.back().kernel != count.kernel ||
        stored.kernels.back().stream != count.subject) {
      stored.kernels.push_back({count.kernel, count.subject, Counts(layout().columns())});
    }
    stored.kernels.back().columns[count.column] += count.value;
  }
  stored.instructions = sparse(row, Subject::Instruction);
  stored.buffers = sparse(row, Subject::Buffer);
  return stored;
}

}  // namespace warpsight::log
