#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "logformat/schema/catalog.h"
#include "logformat/schema/layout.h"
#include "logformat/store/format.h"
#include "logformat/store/hdf5.h"
#include "logformat/store/platform.h"

namespace warpsight::log {

/// Whether `path` says that it is a log, of any version.
bool is_log(const std::string& path);

/// What a log's last commit names. Throws StoreError if the file is damaged.
class FileReader {
 public:
  /// Throws InputError if the file is missing, foreign or newer.
  explicit FileReader(const std::string& path);

  /// Moves on to the newest commit. Returns whether anything changed.
  bool refresh();

  const Catalog& catalog() const { return catalog_; }
  const Layout& layout() const { return layout_; }
  std::span<const std::uint64_t> end_cycles() const { return end_cycles_; }

  /// How many rows of a level can be read.
  std::uint64_t rows(unsigned level) const;
  bool is_tail(unsigned level, std::uint64_t page) const { return level == 0 && page == pages_[0].size(); }
  std::string read_part(unsigned level, std::uint64_t page, std::uint32_t part);
  /// From /metrics, which holds every page of level 0 but the tail.
  /// `values` are 0, and have room for so many samples.
  void read_metric(std::uint32_t metric, std::uint64_t page, std::uint64_t samples, std::span<std::uint64_t> values);
  /// What FileWriter::add_bytes was given.
  std::string read_bytes(std::uint64_t offset, std::uint64_t size);
  std::string events_from(std::uint64_t offset);
  std::vector<BlockRecord> read_blocks(std::uint64_t first, std::uint64_t count);

 private:
  /// These return false if the writer got in the way.
  bool read_commit(Commit& commit);
  bool read_tail(const Commit& commit);

  /// Whether a run on another machine, whose lock may not show here, has committed lately.
  bool beats_elsewhere() const;
  void mark_stale();
  void read_additions(const Commit& commit);
  void index_pages(std::size_t first_word);
  void update_catalog(bool writer_alive);
  std::string read_checked_bytes(std::uint64_t offset, std::uint64_t size);
  std::size_t page_entry_words() const { return page_entry_header + FirstUnitsPart + layout_.metrics(); }

  LiveProbe probe_;
  bool opened_live_;
  h5::File file_;
  h5::Dataset commit_record_, end_cycle_array_, event_array_, page_array_, byte_array_, tail_array_, block_array_;
  std::vector<h5::Dataset> metrics_;  ///< Opened when first read.

  Commit commit_;
  Catalog catalog_;
  Layout layout_;
  std::vector<std::uint64_t> end_cycles_;
  std::vector<std::uint64_t> page_entries_;
  std::array<std::vector<std::size_t>, max_levels> pages_;  ///< Where each one's entry starts.
  std::vector<std::string> tail_;
};

}  // namespace warpsight::log
