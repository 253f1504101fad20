#pragma once

#include "engine/check/checker.h"
#include "support/options/run.h"

namespace warpsight::cli {

/// Throws InputError if they cannot go with the run's other options or its target.
check::Options check_options(const RunArguments& given);

/// The lines that lead a run's summary. There are none if the default checks found nothing.
std::string checks_summary(const check::Checker& checker);

}  // namespace warpsight::cli
