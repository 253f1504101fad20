// The one place that chooses between a file here and a server, so that no reader of files knows ssh.

#include "logformat/analysis/local_log.h"
#include "logformat/reader.h"
#include "logformat/remote/remote_source.h"

namespace warpsight::log {
namespace {

std::unique_ptr<LogSource> open_source(const std::string& path) try {
  if (const std::optional<RemotePath> remote = split_remote(path)) return open_remote(*remote);
  return open_local(path);
} catch (const StoreError& error) {
  throw damaged_log(path, error);
}

}  // namespace

Reader::Reader(const std::string& path) : Reader(path, open_source(path)) {}

}  // namespace warpsight::log
