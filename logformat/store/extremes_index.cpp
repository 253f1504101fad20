#include "logformat/store/extremes_index.h"

#include <algorithm>
#include <chrono>

#include "logformat/schema/source.h"
#include "logformat/store/row_counts.h"
#include "logformat/store/spans.h"

namespace warpsight::log {
namespace {

constexpr std::size_t passing_bytes = 4 << 20;
constexpr std::size_t remembered_bytes = 64 << 20;
constexpr std::size_t most_remembered_tracks = 64;
constexpr std::size_t most_extremes = 1 << 26;

std::uint64_t key_of(LevelRow row) { return row.index * max_levels + row.level; }

void add_all(std::span<Extremes> sum, std::span<const Extremes> more) {
  for (std::size_t row = 0; row < sum.size(); ++row) sum[row].add(more[row]);
}

}  // namespace

class ExtremesIndex::Search {
 public:
  Search(ExtremesIndex& index, const ExtremesQuery& query, Memory& memory)
      : index_(index), memory_(memory), picker_(query.counts, index.file_), counts_(picker_.size()) {
    if (query.formula.empty()) {
      // Its terms are one metric's categories.
      if (!query.counts.terms.empty()) rate_.factor = index.file_.layout().place(query.counts.terms[0].metric).scale;
      return;
    }
    require_fit(index.make_rate_ != nullptr);
    rate_ = index.make_rate_(query, index.file_.layout(), index.file_.catalog().run.chip);
  }

  /// `named` says that the query asked for this very row.
  void add(LevelRow row, bool named, std::span<Extremes> sum) {
    if (row.level == 0) return add_sample(row, named ? index_.pages_ : index_.passing_, sum);
    if (const auto known = memory_.rows.find(key_of(row)); known != memory_.rows.end()) {
      return add_all(sum, known->second);
    }
    if (row.level == 1 && !named) return add_children(row, sum);
    std::vector<Extremes> own(sum.size());
    add_children(row, own);
    add_all(sum, own);
    memory_.rows[key_of(row)] = std::move(own);
  }

 private:
  void add_children(LevelRow row, std::span<Extremes> sum) {
    if (row.level > 1 && picker_.all_zero(index_.passing_, row)) {
      std::fill(counts_.begin(), counts_.end(), 0);
      return add_rates({0, 1}, sum);
    }
    for (unsigned child = 0; child < level_fan_out; ++child) {
      add({row.level - 1, row.index * level_fan_out + child}, false, sum);
    }
  }

  void add_sample(LevelRow row, PageCache& pages, std::span<Extremes> sum) {
    const Range span = cycles_of(index_.file_.end_cycles(), {row.index, row.index + 1});
    if (span.cycles() == 0) return;
    std::fill(counts_.begin(), counts_.end(), 0);
    picker_.add(pages, row, counts_.data());
    add_rates(span, sum);
  }

  void add_rates(Range span, std::span<Extremes> sum) const {
    const auto cycles = static_cast<double>(span.cycles());
    if (rate_.factor > 0) {
      const double scale = rate_.factor / cycles;
      for (std::size_t row = 0; row < sum.size(); ++row) sum[row].add(quick_double(counts_[row]) * scale);
      return;
    }
    const std::size_t terms = counts_.size() / sum.size();
    const double slowness = index_.file_.catalog().timebase.slowness(span.from, span.to);
    for (std::size_t row = 0; row < sum.size(); ++row) {
      sum[row].add(rate_.evaluate(CountsView{counts_}.subspan(row * terms, terms), cycles, slowness));
    }
  }

  ExtremesIndex& index_;
  Memory& memory_;
  RowCounts picker_;
  Counts counts_;
  SampleRate rate_;
};

ExtremesIndex::ExtremesIndex(FileReader& file, PageCache& pages, RateMaker make_rate)
    : file_(file), pages_(pages), make_rate_(make_rate), passing_(file, passing_bytes) {}

std::vector<Extremes> ExtremesIndex::find(const ExtremesQuery& query) {
  const std::size_t rows = rows_of(query, file_.layout());
  require_fit(query.bins.size() <= most_extremes / rows);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds{query.milliseconds};
  Search search{*this, query, recall(query)};
  std::vector<Extremes> found;
  for (const Range bin : query.bins) {
    found.resize(found.size() + rows);
    for_each_row(file_, samples_in(file_.end_cycles(), bin),
                 [&](LevelRow row) { search.add(row, true, std::span{found}.last(rows)); });
    if (std::chrono::steady_clock::now() >= deadline) break;
  }
  trim();
  return found;
}

ExtremesIndex::Memory& ExtremesIndex::recall(const ExtremesQuery& query) {
  const auto known = std::find_if(tracks_.begin(), tracks_.end(), [&](const Memory& memory) {
    return memory.track.formula == query.formula && memory.track.counts == query.counts;
  });
  if (known == tracks_.end()) return tracks_.emplace_front(Memory{{query.counts, query.formula}});
  tracks_.splice(tracks_.begin(), tracks_, known);
  return tracks_.front();
}

/// The finest rows go first, since they are the most and the quickest to find again.
void ExtremesIndex::trim() {
  constexpr std::size_t row_overhead = 80;
  const auto bytes_of = [](const Memory& memory) -> std::size_t {
    if (memory.rows.empty()) return 0;
    return memory.rows.size() * (row_overhead + memory.rows.begin()->second.size() * sizeof(Extremes));
  };
  if (tracks_.size() > most_remembered_tracks) tracks_.pop_back();
  std::size_t bytes = 0;
  for (const Memory& memory : tracks_) bytes += bytes_of(memory);
  if (bytes <= remembered_bytes) return;
  for (unsigned level = 1; level < max_levels; ++level) {
    for (auto memory = tracks_.rbegin(); memory != tracks_.rend(); ++memory) {
      if (bytes <= remembered_bytes * 3 / 4) return;
      bytes -= bytes_of(*memory);
      std::erase_if(memory->rows, [level](const auto& entry) { return entry.first % max_levels == level; });
      bytes += bytes_of(*memory);
    }
  }
}

}  // namespace warpsight::log
