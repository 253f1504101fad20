#include "logformat/store/file_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <thread>

#include "logformat/store/chunk.h"
#include "logformat/store/codec.h"
#include "logformat/store/events.h"
#include "support/error.h"

namespace warpsight::log {
namespace {

constexpr int commit_read_attempts = 50;
/// Long enough for clocks that differ a little, and for a network file system's caches.
constexpr std::chrono::seconds heartbeat_patience{120};

/// HDF5 keeps text attributes in a heap with no checksum, and loops for ever on one whose sizes are damaged. The
/// attribute `format` is in the first.
bool first_text_heap_is_sound(const LiveProbe& probe) {
  constexpr std::size_t header = 16;
  const std::string head = probe.head(1 << 16);
  const auto number_at = [&](std::size_t at, std::size_t size) {
    std::uint64_t number = 0;
    if (at + size <= head.size()) std::memcpy(&number, &head[at], size);
    return number;
  };
  const std::size_t start = head.find("GCOL");
  if (start == std::string::npos) return false;
  std::uint64_t left = number_at(start + 8, 8) - header;
  for (std::size_t at = start + header; left >= header;) {
    const std::uint64_t size = number_at(at + 8, 8);
    if (number_at(at, 2) == 0) return size == left;  // Free space, which comes last.
    if (size > head.size() || header + (size + 7) / 8 * 8 > left) return false;
    at += header + (size + 7) / 8 * 8;
    left -= header + (size + 7) / 8 * 8;
  }
  return true;
}

bool says_it_is_a_log(const h5::File& file, const LiveProbe& probe) {
  if (first_text_heap_is_sound(probe)) return file.text_attribute("format") == format_name;
  return file.number_attribute("format_version") && file.contains("store");
}

h5::File open_log(const std::string& path, const LiveProbe& probe) {
  if (probe.head(8) != "\x89HDF\r\n\x1a\n")
    throw InputError(Location{path}, "not a Warpsight log: it is not an HDF5 file");
  h5::File file = h5::File::open(path);
  if (!says_it_is_a_log(file, probe)) {
    throw InputError(Location{path}, "not a Warpsight log: it is some other HDF5 file, or its start is damaged");
  }
  const std::optional<int> version = file.number_attribute("format_version");
  if (version == format_version) return file;
  if (version < format_version) throw StoreError("its version is missing");
  throw InputError(Location{path}, fmt::format("this log has format version {}, and this Warpsight reads up to {}; "
                                               "open it with a newer Warpsight",
                                               *version, format_version));
}

void require(bool condition, const char* problem) {
  if (!condition) throw StoreError(problem);
}

/// Appends to `items` what an array gained between two commits.
template <class Container>
void read_growth(h5::Dataset& array, const ValidExtent& before, const ValidExtent& after, Container& items) {
  require(after.size >= before.size && array.has_rows(after.size), "a table is shorter than it should be");
  const std::size_t old_size = items.size();
  const std::size_t count = after.size - before.size;
  items.resize(old_size + count);
  array.read(before.size, count, items.data() + old_size);
  require(checksum(items.data() + old_size, count * sizeof items[0], before.checksum) == after.checksum,
          "a table has the wrong checksum");
}

}  // namespace

bool is_log(const std::string& path) {
  try {
    return says_it_is_a_log(h5::File::open(path), LiveProbe{path});
  } catch (const StoreError&) {
    return false;
  }
}

FileReader::FileReader(const std::string& path)
    : probe_(path),
      opened_live_(probe_.marked_open()),
      file_(open_log(path, probe_)),
      commit_record_(file_.open_dataset(commit_path, h5::Element::Word)),
      end_cycle_array_(file_.open_dataset(end_cycles_path, h5::Element::Word)),
      event_array_(file_.open_dataset(events_path, h5::Element::Byte)),
      page_array_(file_.open_dataset(pages_path, h5::Element::Word)),
      byte_array_(file_.open_dataset(bytes_path, h5::Element::Byte)),
      tail_array_(file_.open_dataset(tail_path, h5::Element::Byte)),
      block_array_(file_.open_dataset(blocks_path, h5::Element::Block)) {
  refresh();
}

bool FileReader::refresh() {
  if (!catalog_.live()) return false;
  for (int attempt = 0; attempt < commit_read_attempts; ++attempt) {
    // In this order, a run that ends between the two is not taken for a crashed one.
    const bool writer_alive = probe_.live();
    Commit commit;
    if (read_commit(commit)) {
      if ((writer_alive || beats_elsewhere()) && std::memcmp(&commit, &commit_, sizeof commit) == 0) return false;
      // Even at first: the datasets were opened before the commit was read.
      if (opened_live_) mark_stale();
      if (read_tail(commit)) {
        read_additions(commit);
        update_catalog(writer_alive);
        return true;
      }
    }
    if (!writer_alive) break;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  throw StoreError("its last commit has the wrong checksum");
}

bool FileReader::beats_elsewhere() const {
  const std::chrono::milliseconds beat{static_cast<std::int64_t>(commit_.unix_milliseconds)};
  const auto now =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  return catalog_.run.host.name != host_name() && now - heartbeat_patience < beat && beat < now + heartbeat_patience;
}

std::string FileReader::events_from(std::uint64_t offset) {
  std::string events(commit_.events.size - std::min(offset, commit_.events.size), '\0');
  event_array_.read(offset, events.size(), events.data());
  return events;
}

void FileReader::mark_stale() {
  for (h5::Dataset* array :
       {&end_cycle_array_, &event_array_, &page_array_, &byte_array_, &tail_array_, &block_array_}) {
    array->mark_stale();
  }
  for (h5::Dataset& metric : metrics_) metric.mark_stale();
}

bool FileReader::read_commit(Commit& commit) {
  commit_record_.read(0, commit_words, &commit);
  return commit.checksum == checksum(&commit, offsetof(Commit, checksum));
}

bool FileReader::read_tail(const Commit& commit) {
  require(tail_array_.has_rows(commit.tail.size), "its tail is shorter than it should be");
  std::string bytes(commit.tail.size, '\0');
  tail_array_.read(commit.tail_offset, bytes.size(), bytes.data());
  if (checksum(bytes.data(), bytes.size()) != commit.tail.checksum) return false;
  tail_.clear();
  for (std::size_t at = 0; at < bytes.size();) {
    std::uint64_t size = 0;
    require(bytes.size() - at >= sizeof size, "its tail is malformed");
    std::memcpy(&size, &bytes[at], sizeof size);
    tail_.push_back(bytes.substr(at + sizeof size, size));
    at += sizeof size + tail_.back().size();
  }
  return true;
}

void FileReader::read_additions(const Commit& commit) {
  std::string events;
  read_growth(event_array_, commit_.events, commit.events, events);
  apply_events(events, catalog_);
  if (commit_.events.size == 0) {
    layout_ = stored_layout(catalog_);
    metrics_.resize(layout_.metrics());
  }
  read_growth(end_cycle_array_, commit_.end_cycles, commit.end_cycles, end_cycles_);
  const auto first_new = end_cycles_.begin() + static_cast<std::ptrdiff_t>(commit_.end_cycles.size);
  require(std::is_sorted(first_new, end_cycles_.end()), "its samples are out of order");
  read_growth(page_array_, commit_.pages, commit.pages, page_entries_);
  index_pages(commit_.pages.size);
  commit_ = commit;

  const std::uint64_t sealed = commit.sealed_samples;
  const bool has_tail = sealed != end_cycles_.size();
  require(pages_[0].size() == (sealed + page_rows - 1) / page_rows && end_cycles_.size() - sealed < page_rows &&
              (!has_tail || (sealed % page_rows == 0 && tail_.size() == FirstUnitsPart + layout_.metrics())) &&
              commit.status <= static_cast<std::uint64_t>(Status::Failed),
          "its last commit does not match its pages");
}

void FileReader::index_pages(std::size_t first_word) {
  require(page_entries_.size() % page_entry_words() == 0, "its table of pages is malformed");
  for (std::size_t entry = first_word; entry < page_entries_.size(); entry += page_entry_words()) {
    require(page_entries_[entry] < max_levels, "its table of pages is malformed");
    pages_[page_entries_[entry]].push_back(entry);
  }
}

void FileReader::update_catalog(bool writer_alive) {
  catalog_.status = static_cast<Status>(commit_.status);
  catalog_.crashed = catalog_.live() && !writer_alive && !beats_elsewhere();
  if (catalog_.crashed) catalog_.status = Status::Interrupted;
  catalog_.samples = end_cycles_.size();
  catalog_.blocks = commit_.blocks;
  catalog_.host_seconds = static_cast<double>(commit_.host_microseconds) / 1e6;
  advance_to(commit_.cycle, catalog_);
}

std::uint64_t FileReader::rows(unsigned level) const {
  return level == 0 ? end_cycles_.size() : pages_[level].size() * page_rows;
}

std::string FileReader::read_checked_bytes(std::uint64_t offset, std::uint64_t size) {
  require(size <= commit_.bytes && offset <= commit_.bytes - size && byte_array_.has_rows(offset + size),
          "a page lies outside the file");
  std::string bytes(size, '\0');
  byte_array_.read(offset, size, bytes.data());
  remove_checksum(bytes);
  return bytes;
}

std::string FileReader::read_part(unsigned level, std::uint64_t page, std::uint32_t part) {
  if (is_tail(level, page)) return tail_.at(part);
  const std::uint64_t* entry = &page_entries_[pages_[level].at(page)];
  const std::uint64_t* sizes = entry + page_entry_header;
  if (sizes[part] == 0) return {};
  return read_checked_bytes(std::accumulate(sizes, sizes + part, entry[1]), sizes[part]);
}

void FileReader::read_metric(std::uint32_t metric, std::uint64_t page, std::uint64_t samples,
                             std::span<std::uint64_t> values) {
  if (!metrics_[metric]) {
    const MetricInfo& info = catalog_.schema.metrics[metric];
    metrics_[metric] = file_.open_dataset(metrics_group + info.name, h5::Element::Word, row_shape(info));
  }
  h5::Dataset& dataset = metrics_[metric];
  if (samples == page_rows && unpack_chunk(dataset.read_chunk(page * page_rows, 2 * values.size_bytes()), values))
    return;
  dataset.read(page * page_rows, samples, values.data());
}

std::string FileReader::read_bytes(std::uint64_t offset, std::uint64_t size) {
  return read_checked_bytes(offset, size + sizeof(std::uint32_t));
}

std::vector<BlockRecord> FileReader::read_blocks(std::uint64_t first, std::uint64_t count) {
  require(block_array_.has_rows(first + count), "its table of blocks is shorter than it should be");
  std::vector<BlockRecord> blocks(count);
  block_array_.read(first, count, blocks.data());
  return blocks;
}

}  // namespace warpsight::log
