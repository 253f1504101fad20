#pragma once

#include "logformat/analysis/diff.h"
#include "logformat/tables.h"

namespace warpsight::log {

/// The launches of one run whose lines are compared.
struct ChosenLaunches {
  Reader& reader;
  const std::vector<KernelRow>& rows;
  const std::vector<std::uint32_t>& ids;
};

std::vector<LineChange> compare_lines(const ChosenLaunches& a, const ChosenLaunches& b);

}  // namespace warpsight::log
