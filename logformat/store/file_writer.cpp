#include "logformat/store/file_writer.h"

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstring>

#include "logformat/store/codec.h"
#include "support/check.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr std::size_t array_chunk_bytes = 32 << 10;
constexpr std::size_t batch_bytes = 256 << 10;

}  // namespace

void FileWriter::Array::create(h5::File& file, const char* path, h5::Element element, std::size_t element_bytes) {
  element_bytes_ = element_bytes;
  dataset = file.create_array(path, element, array_chunk_bytes / element_bytes);
}

void FileWriter::Array::add(const void* data, std::size_t bytes) {
  if (bytes == 0) return;
  waiting_.append(static_cast<const char*>(data), bytes);
  if (waiting_.size() >= batch_bytes) drain();
}

ValidExtent FileWriter::Array::drain() {
  WARPSIGHT_CHECK(waiting_.size() % element_bytes_ == 0);
  const std::size_t count = waiting_.size() / element_bytes_;
  dataset.write(written_.size, count, waiting_.data());
  written_.size += count;
  if (checked_) written_.checksum = checksum(waiting_.data(), waiting_.size(), written_.checksum);
  waiting_.clear();
  return written_;
}

FileWriter::~FileWriter() {
  for (h5::Handle* handle : handles()) handle->abandon();
}

std::vector<h5::Handle*> FileWriter::handles() {
  std::vector<h5::Handle*> all;
  for (Array* array : {&end_cycles_, &blocks_, &events_, &bytes_, &pages_}) all.push_back(&array->dataset);
  for (h5::Dataset& metric : metrics_) all.push_back(&metric);
  all.insert(all.end(), {&tail_, &commit_record_, &file_});
  return all;
}

void FileWriter::create(const std::string& path, const Layout& layout) {
  file_ = h5::File::create(path);
  lock_.emplace(path);
  file_.set_attribute("format", format_name);
  file_.set_attribute("format_version", format_version);
  for (const char* group : {"/samples", metrics_group, "/store"}) file_.create_group(group);

  end_cycles_.create(file_, end_cycles_path, h5::Element::Word, sizeof(std::uint64_t));
  blocks_.create(file_, blocks_path, h5::Element::Block, sizeof(BlockRecord));
  events_.create(file_, events_path, h5::Element::Byte, 1);
  bytes_.create(file_, bytes_path, h5::Element::Byte, 1);
  pages_.create(file_, pages_path, h5::Element::Word, sizeof(std::uint64_t));
  blocks_.skip_checksum();
  bytes_.skip_checksum();
  tail_ = file_.create_array(tail_path, h5::Element::Byte, array_chunk_bytes);
  commit_record_ = file_.create_array(commit_path, h5::Element::Word, commit_words);
  // This first write gives the record its place in the file, so that each later commit is a single write.
  commit_record_.write(0, commit_words, &commit_);

  for (const MetricInfo& metric : layout.schema().metrics) {
    metrics_.push_back(file_.create_compressed(metrics_group + metric.name, row_shape(metric), page_rows));
    metrics_.back().set_attribute("unit", metric.unit);
    metrics_.back().set_attribute("description", metric.description);
    if (metric.scale != 1) metrics_.back().set_attribute("scale", metric.scale);
    if (!metric.mark.empty()) metrics_.back().set_attribute("mark", metric.mark);
    if (!metric.categories.empty()) metrics_.back().set_attribute("categories", join(metric.categories, ","));
  }
}

std::uint64_t FileWriter::add_bytes(std::string& bytes) {
  const std::uint64_t offset = bytes_.total_bytes();
  add_checksum(bytes);
  bytes_.add(bytes.data(), bytes.size());
  return offset;
}

void FileWriter::add_page(unsigned level, PageParts& parts) {
  WARPSIGHT_CHECK(level < max_levels && parts.size() == FirstUnitsPart + metrics_.size());
  std::vector<std::uint64_t> entry{level, bytes_.total_bytes()};
  for (std::string& part : parts) {
    if (!part.empty()) add_bytes(part);
    entry.push_back(part.size());
    page_bytes_ += part.size();
  }
  pages_.add(entry.data(), std::span{entry}.size_bytes());
  page_bytes_ += std::span{entry}.size_bytes();
}

void FileWriter::seal_samples(std::uint64_t count) {
  // Only the last page of a log may be short.
  WARPSIGHT_CHECK(count <= page_rows && commit_.sealed_samples % page_rows == 0);
  page_start_ = commit_.sealed_samples;
  commit_.sealed_samples += count;
  for (h5::Dataset& metric : metrics_) metric.resize(commit_.sealed_samples);
}

void FileWriter::add_chunk(std::uint32_t metric, std::string_view chunk) {
  metrics_[metric].write_chunk(page_start_, chunk);
  page_bytes_ += chunk.size();
}

void FileWriter::write_tail(const PageParts& tail) {
  std::string bytes;
  for (const std::string& part : tail) {
    const std::uint64_t size = part.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(part);
  }
  // A crash must find the committed tail whole, so the new one goes before it if there is room, or else after it.
  commit_.tail_offset = bytes.size() <= commit_.tail_offset ? 0 : commit_.tail_offset + commit_.tail.size;
  commit_.tail = {bytes.size(), checksum(bytes.data(), bytes.size())};
  tail_.write(commit_.tail_offset, bytes.size(), bytes.data());
}

void FileWriter::commit(const PageParts& tail, std::uint64_t cycle, Status status, double host_seconds) {
  write_tail(tail);
  commit_.end_cycles = end_cycles_.drain();
  commit_.events = events_.drain();
  commit_.pages = pages_.drain();
  commit_.blocks = blocks_.drain().size;
  commit_.bytes = bytes_.drain().size;
  // Each sample is either in a sealed page or in the tail, which is less than a page.
  WARPSIGHT_CHECK(commit_.end_cycles.size - commit_.sealed_samples < page_rows);
  WARPSIGHT_CHECK(tail.empty() == (commit_.end_cycles.size == commit_.sealed_samples));
  file_.flush();

  commit_.cycle = cycle;
  commit_.status = static_cast<std::uint64_t>(status);
  commit_.host_microseconds = static_cast<std::uint64_t>(host_seconds * 1e6);
  commit_.unix_milliseconds = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
  commit_.checksum = checksum(&commit_, offsetof(Commit, checksum));
  commit_record_.write(0, commit_words, &commit_);
  commit_record_.flush();
}

void FileWriter::sync() const {
  if (lock_ && !lock_->sync_file()) throw StoreError(std::string{"cannot sync it: "} + std::strerror(errno));
}

void FileWriter::close() {
  for (h5::Handle* handle : handles()) handle->close();
  sync();
  lock_.reset();
}

}  // namespace warpsight::log
