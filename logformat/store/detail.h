#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "logformat/schema/catalog.h"
#include "logformat/schema/queries.h"

// Detail records and snapshots as they are stored. Decoders throw StoreError.

namespace warpsight::log {

/// Collects detail records apart for each SM and DRAM channel, so that reading one's decodes no other's.
class DetailBatch {
 public:
  void add(const Detail& detail);
  std::size_t records() const { return records_; }
  /// Leaves this empty. The result lacks only its offset.
  BatchInfo take(std::string& bytes);

 private:
  void cover(Range range);

  std::map<std::uint32_t, Detail> by_sm_;
  std::size_t records_ = 0;
  BatchInfo info_;
};

/// The records of one SM, or of all for `none`.
Detail decode_detail(std::string_view bytes, std::uint32_t sm);

/// What Reader::detail answers, from the batches that `load` decodes.
Detail select_detail(std::span<const BatchInfo> batches, Range range,
                     const std::function<Detail(const BatchInfo&)>& load);

std::string encode_detail(Detail detail);
Detail decode_detail(std::string_view bytes);

std::string encode_snapshot(const Snapshot& snapshot);
Snapshot decode_snapshot(std::string_view bytes);

}  // namespace warpsight::log
