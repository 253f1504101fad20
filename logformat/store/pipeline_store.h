#pragma once

#include <span>
#include <string>
#include <string_view>

#include "logformat/schema/queries.h"
#include "logformat/store/file_reader.h"
#include "logformat/store/file_writer.h"

// The spans of followed blocks, as they are stored.

namespace warpsight::log {

std::string encode_pipeline(std::span<const PipelineSpan> spans);
/// Throws StoreError.
std::vector<PipelineSpan> decode_pipeline(std::string_view bytes);

/// What Reader::pipeline answers.
PipelineInRange read_pipeline(FileReader& file, Range range, std::uint64_t limit);

class PipelineWriter {
 public:
  PipelineWriter(FileWriter& file, std::uint64_t allowance) : file_(file), allowance_(allowance) {}

  /// Returns the bytes that this adds, whenever they are written.
  std::uint64_t add(std::span<const PipelineSpan> spans);
  bool is_full() const { return spent_ > allowance_; }
  /// Writes what is waiting as one batch.
  void flush();
  /// Whether enough is waiting for one.
  bool has_batch() const;
  std::uint64_t batches() const { return batches_; }

  /// What a copy of the log does not bring back.
  template <class Coder>
  friend void wire_fields(Coder& coder, PipelineWriter& it) {
    coder(it.allowance_, it.spent_);
  }

 private:
  FileWriter& file_;
  std::uint64_t allowance_, spent_ = 0, batches_ = 0;
  std::string waiting_;
  BatchInfo batch_;
};

}  // namespace warpsight::log
