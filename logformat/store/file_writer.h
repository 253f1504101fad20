#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "logformat/schema/catalog.h"
#include "logformat/schema/layout.h"
#include "logformat/store/format.h"
#include "logformat/store/hdf5.h"
#include "logformat/store/levels.h"
#include "logformat/store/platform.h"

namespace warpsight::log {

/// A log's datasets, and the order of writes that lets readers follow it and lets it outlive a crash: nothing that a
/// commit names is ever changed, and all of it is flushed before the commit is written. Throws StoreError.
class FileWriter {
 public:
  /// Calls HDF5 no more, not even to close the file, unless `close` has succeeded.
  ~FileWriter();

  void create(const std::string& path, const Layout& layout);

  void add_event(const std::string& line) { events_.add(line.data(), line.size()); }
  void add_end_cycle(std::uint64_t cycle) { end_cycles_.add(&cycle, sizeof cycle); }
  void add_blocks(std::span<const BlockRecord> blocks) { blocks_.add(blocks.data(), blocks.size_bytes()); }
  /// Appends `bytes` with their checksum, and returns their offset.
  std::uint64_t add_bytes(std::string& bytes);
  void add_page(unsigned level, PageParts& parts);

  /// Extends /metrics by a page, whose chunks that are not all 0 are given to `add_chunk` next.
  void seal_samples(std::uint64_t count);
  void add_chunk(std::uint32_t metric, std::string_view chunk);

  /// What pages and end cycles take. It depends on the counts alone, not on when commits happen.
  std::uint64_t sample_bytes() const { return page_bytes_ + end_cycles_.total_bytes(); }

  /// `tail` is the page of the samples that are not sealed, or empty.
  void commit(const PageParts& tail, std::uint64_t cycle, Status status, double host_seconds);
  /// Waits until the disk has what was committed.
  void sync() const;
  /// Also waits until the disk has it all.
  void close();

 private:
  /// A dataset that is appended to in batches.
  class Array {
   public:
    void create(h5::File& file, const char* path, h5::Element element, std::size_t element_bytes);
    void add(const void* data, std::size_t bytes);
    /// Writes what is waiting.
    ValidExtent drain();
    std::uint64_t total_bytes() const { return written_.size * element_bytes_ + waiting_.size(); }
    void skip_checksum() { checked_ = false; }

    h5::Dataset dataset;

   private:
    std::size_t element_bytes_ = 1;
    bool checked_ = true;
    ValidExtent written_;
    std::string waiting_;
  };

  void write_tail(const PageParts& tail);
  std::vector<h5::Handle*> handles();

  h5::File file_;
  std::optional<LiveLock> lock_;
  Array end_cycles_, blocks_, events_, bytes_, pages_;
  h5::Dataset tail_, commit_record_;
  std::vector<h5::Dataset> metrics_;
  Commit commit_;
  std::uint64_t page_start_ = 0;
  std::uint64_t page_bytes_ = 0;
};

}  // namespace warpsight::log
