#pragma once

#include <map>
#include <memory>

#include "logformat/schema/queries.h"
#include "logformat/store/file_reader.h"

namespace warpsight::log {

/// Draws on the coarsest stored frames that the bins cannot tell from finer ones.
class AddressReader {
 public:
  explicit AddressReader(FileReader& file) : file_(file) {}

  AddressMap read(const AddressQuery& query);

 private:
  struct Choice;

  Choice choose(const AddressQuery& query);
  std::shared_ptr<const std::string> load(const BatchInfo& batch);

  FileReader& file_;
  std::map<std::uint64_t, std::shared_ptr<const std::string>> cached_;  ///< By offset.
  std::size_t cached_bytes_ = 0;
};

}  // namespace warpsight::log
