#pragma once

#include <string>

#include "logformat/schema/catalog.h"
#include "logformat/schema/ideal.h"

namespace warpsight::log {

/// What `--ideal` changed in this run, such as "perfect coalescing at spmv.cu:18"; empty for an ordinary run.
inline std::string what_if_of(const Catalog& catalog) {
  for (const Message& message : catalog.messages) {
    if (message.text.starts_with(ideal_notice)) return message.text.substr(ideal_notice.size());
  }
  return {};
}

}  // namespace warpsight::log
