#pragma once

#include <memory>

#include "logformat/remote/remote.h"
#include "logformat/schema/source.h"

namespace warpsight::log {

/// A source that asks a server. Any call may throw ConnectionError.
std::unique_ptr<LogSource> open_remote(const RemotePath& where);

}  // namespace warpsight::log
