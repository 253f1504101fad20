#include "logformat/store/repair.h"

#include "logformat/store/copy.h"
#include "logformat/store/platform.h"
#include "support/draft.h"

namespace warpsight::log {

bool repair(const std::string& path) try {
  LocalSource log{path};
  if (!log.catalog().live() && !log.catalog().crashed && !LiveProbe{path}.marked_open()) return false;

  // Clearing HDF5's flags in place would be quicker, but a second crash in the middle of it could lose the log.
  Draft copy{path};
  copy_log(log, log.catalog(), path, copy.path());
  copy.publish();
  return true;
} catch (const StoreError& error) {
  throw damaged_log(path, error);
}

}  // namespace warpsight::log
