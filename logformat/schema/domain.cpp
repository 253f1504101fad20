#include "logformat/schema/domain.h"

#include <mutex>
#include <set>
#include <string>

namespace warpsight {

Domain Domain::named(std::string_view text) {
  static std::mutex mutex;
  static std::set<std::string> names;
  const std::lock_guard lock{mutex};
  Domain domain;
  domain.name = *names.emplace(text).first;
  return domain;
}

}  // namespace warpsight
