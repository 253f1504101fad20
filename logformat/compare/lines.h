#pragma once

#include "logformat/diff.h"
#include "logformat/tables.h"

namespace warpsight::log {

std::vector<LineChange> compare_lines(Reader& a, Reader& b);

}  // namespace warpsight::log
