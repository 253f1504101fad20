#pragma once

#include <memory>
#include <string>

#include "logformat/reader.h"

namespace warpsight::gui {

/// An AerialVision log is imported into a temporary file first. Throws InputError if `path` is no log that we can read.
std::shared_ptr<log::Reader> open_log(const std::string& path);

}  // namespace warpsight::gui
