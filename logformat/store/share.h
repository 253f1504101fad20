#pragma once

#include <string>

namespace warpsight::log {

/// Copies a log without its command, paths, host name, source, PTX, buffers' names and the text of its messages. Throws
/// InputError if it is live or damaged, or if `output` may not be replaced.
void write_for_sharing(const std::string& path, const std::string& output);

}  // namespace warpsight::log
