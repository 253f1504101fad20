#pragma once

#include <string>

#include "logformat/store/local_source.h"

namespace warpsight::log {

class Writer;

/// Gives a new log `catalog`, and as many of the samples and blocks of `log` as that counts.
void copy_contents(LocalSource& log, const Catalog& catalog, Writer& writer);

/// Writes a new log with the counts of `log` and with `catalog`, which is its own or was made from that. Throws
/// InputError if a run is still writing it.
void copy_log(LocalSource& log, const Catalog& catalog, const std::string& from, const std::string& to);

}  // namespace warpsight::log
