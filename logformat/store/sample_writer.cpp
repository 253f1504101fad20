#include "logformat/store/sample_writer.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "support/check.h"

namespace warpsight::log {

SampleWriter::SampleWriter(const Layout& layout, FileWriter& file)
    : layout_(layout),
      file_(file),
      levels_(layout, [&file](unsigned level, PageParts& parts) { file.add_page(level, parts); }),
      page_(FirstUnitsPart + layout.metrics()),
      tail_(layout.metrics()) {
  for (std::uint32_t metric = 0; metric < layout.metrics(); ++metric)
    chunks_.emplace_back(layout.place(metric).values());
}

std::uint64_t SampleWriter::add(const Sample& sample, double slowness) {
  if (sample.values.size() != layout_.values() || sample.end_cycle < end_cycle_) {
    throw std::invalid_argument("a sample does not fit the schema, or ends before the previous one");
  }
  WARPSIGHT_CHECK(rows_ < page_rows);
  add_values(sample);
  list_kernel_counts(sample);
  extremes_.assign(layout_.signals(), {});
  for (std::uint32_t signal = 0; signal < layout_.signals(); ++signal) {
    extremes_[signal].add(layout_.signal(signal, chip_, static_cast<double>(sample.end_cycle - end_cycle_), slowness));
  }
  end_cycle_ = sample.end_cycle;
  file_.add_end_cycle(end_cycle_);

  const RowView row{chip_, extremes_, {kernel_counts_, sample.instructions, sample.buffers}, sample.values};
  encode_chip_and_sparse(row, page_);
  levels_.add(row);
  const std::uint64_t bytes =
      3 * values_in_use() / 2 + 4 * (row.sparse[0].size() + row.sparse[1].size() + row.sparse[2].size());
  unsealed_bytes_ += bytes;
  largest_tail_bytes_ = std::max(largest_tail_bytes_, unsealed_bytes_);
  if (++rows_ == page_rows) seal();
  return bytes;
}

void SampleWriter::add_values(const Sample& sample) {
  chip_.assign(layout_.columns(), 0);
  for (std::uint32_t metric = 0; metric < layout_.metrics(); ++metric) {
    const Layout::Place& place = layout_.place(metric);
    const CountsView values{&sample.values[place.first_value], place.values()};
    if (!chunks_[metric].set_row(rows_, values)) continue;
    if (place.columns == 1) {
      chip_[place.first_column] = std::accumulate(values.begin(), values.end(), std::uint64_t{0});
      continue;
    }
    for (std::size_t first = 0; first < values.size(); first += place.columns) {
      add_counts({&chip_[place.first_column], place.columns}, values.subspan(first));
    }
  }
}

std::uint64_t SampleWriter::values_in_use() const {
  std::uint64_t used = 0;
  for (std::uint32_t metric = 0; metric < layout_.metrics(); ++metric) {
    const Layout::Place& place = layout_.place(metric);
    for (std::uint32_t column = 0; column < place.columns; ++column)
      used += std::min<std::uint64_t>(chip_[place.first_column + column], place.units);
  }
  return used;
}

void SampleWriter::list_kernel_counts(const Sample& sample) {
  kernel_counts_.clear();
  for (const KernelCounts& counts : sample.kernels) {
    for (std::uint32_t column = 0; column < counts.columns.size(); ++column) {
      const std::uint64_t value = counts.columns[column];
      if (value != 0) kernel_counts_.push_back({counts.kernel, counts.stream, column, value});
    }
  }
  if (sample.kernels.size() > 1) std::sort(kernel_counts_.begin(), kernel_counts_.end(), comes_before);
}

PageParts SampleWriter::tail() {
  if (rows_ == 0) return {};
  Counts values;
  for (std::uint32_t metric = 0; metric < layout_.metrics(); ++metric) {
    values.resize(layout_.place(metric).values());
    for (unsigned row = rows_in_tail_; row < rows_; ++row) {
      chunks_[metric].get_row(row, values);
      encode_dense(values, tail_[metric]);
    }
  }
  rows_in_tail_ = rows_;
  PageParts parts = page_;
  std::ranges::copy(tail_, parts.begin() + FirstUnitsPart);
  return parts;
}

void SampleWriter::seal() {
  if (rows_ == 0) return;
  file_.seal_samples(rows_);
  for (std::uint32_t metric = 0; metric < layout_.metrics(); ++metric) {
    if (!chunks_[metric].all_zero()) file_.add_chunk(metric, chunks_[metric].take(deflater_));
  }
  file_.add_page(0, page_);
  for (std::string& part : page_) part.clear();
  for (std::string& part : tail_) part.clear();
  rows_ = rows_in_tail_ = 0;
  unsealed_bytes_ = 0;
}

}  // namespace warpsight::log
