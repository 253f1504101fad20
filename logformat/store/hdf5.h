#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The little of HDF5 that a log needs. Every failure throws StoreError.

namespace warpsight::log::h5 {

enum class Element : std::uint8_t { Byte, Word, Block };

/// Owns an identifier.
class Handle {
 public:
  Handle() = default;
  explicit Handle(std::int64_t id) : id_(id) {}
  Handle(Handle&& other) noexcept;
  Handle& operator=(Handle&& other) noexcept;
  ~Handle();

  std::int64_t id() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }
  void close();
  /// Leaks it. After a failed write, even closing can destroy what was committed.
  void abandon() { id_ = -1; }

  void set_attribute(const char* name, const std::string& text) const;
  void set_attribute(const char* name, int number) const;
  void set_attribute(const char* name, double number) const;
  std::optional<std::string> text_attribute(const char* name) const;
  std::optional<int> number_attribute(const char* name) const;

 private:
  std::int64_t id_ = -1;
};

/// A dataset that grows along its first dimension. Nothing is cached: each read and write goes to the file.
class Dataset : public Handle {
 public:
  Dataset() = default;
  Dataset(Handle handle, Element element, std::vector<std::uint64_t> row_shape);

  void resize(std::uint64_t rows);
  /// Grows it if need be.
  void write(std::uint64_t first_row, std::uint64_t rows, const void* data);
  /// `data` has been through the dataset's filters.
  void write_chunk(std::uint64_t first_row, std::string_view data);
  void flush();

  /// Makes the next read look for what a writer has added.
  void mark_stale() { stale_ = true; }
  bool has_rows(std::uint64_t rows);
  void read(std::uint64_t first_row, std::uint64_t rows, void* data);
  /// As all of the dataset's filters left it. Empty if there is no such chunk, or it is over `limit` bytes.
  std::string read_chunk(std::uint64_t first_row, std::size_t limit);

 private:
  /// The rows' place in the file, and in memory.
  std::pair<Handle, Handle> select(std::uint64_t first_row, std::uint64_t rows) const;

  Handle type_;
  std::vector<std::uint64_t> row_shape_;
  std::uint64_t rows_ = 0;
  bool stale_ = false;
};

class File : public Handle {
 public:
  /// For one writer beside many readers, who must not look until every dataset has been made and flushed.
  static File create(const std::string& path);
  /// Works on live, crashed and finished files.
  static File open(const std::string& path);

  void create_group(const char* path);
  Dataset create_array(const char* path, Element element, std::uint64_t chunk_rows);
  /// Of words, with the filters shuffle and deflate.
  Dataset create_compressed(const std::string& path, std::vector<std::uint64_t> row_shape, std::uint64_t chunk_rows);
  void flush();

  bool contains(const char* name) const;
  Dataset open_dataset(const std::string& path, Element element, std::vector<std::uint64_t> row_shape = {}) const;

 private:
  using Handle::Handle;

  Dataset create_dataset(const char* path, Element element, std::vector<std::uint64_t> row_shape,
                         std::uint64_t chunk_rows, const Handle& properties);
};

}  // namespace warpsight::log::h5
