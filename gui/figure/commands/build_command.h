#pragma once

#include "support/options/viewer.h"

namespace warpsight::gui {

/// Makes the outputs of every recipe in a folder that are out of date, and returns the exit status. A recipe that
/// fails is reported, and does not stop the others.
int build(const BuildArguments& given);

}  // namespace warpsight::gui
