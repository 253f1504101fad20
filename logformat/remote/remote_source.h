#pragma once

#include <memory>

#include "logformat/remote.h"
#include "logformat/source.h"

namespace warpsight::log {

/// A source that asks a server. Any call may throw ConnectionError.
std::unique_ptr<LogSource> open_remote(const RemotePath& where);

}  // namespace warpsight::log
