#pragma once

#include <memory>
#include <string>

#include "logformat/store/local_source.h"

namespace warpsight::log {

/// Opens a file on this machine for every kind of query, those with a formula too. Throws InputError.
std::unique_ptr<LocalSource> open_local(const std::string& path);

}  // namespace warpsight::log
