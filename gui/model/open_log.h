#pragma once

#include <functional>
#include <memory>
#include <string>

#include "logformat/analysis/diff.h"
#include "logformat/profile/measured_log.h"
#include "logformat/reader.h"

namespace warpsight::gui {

/// An AerialVision log or a card's samples are imported into a temporary file first. Throws InputError if `path` is no
/// log that we can read.
std::shared_ptr<log::Reader> open_log(const std::string& path, const log::SimulatedLog& simulated = {});

/// Gives the reader of one of several logs. It may be closed once it is let go, since a sweep has too many to hold.
using OpenLog = std::function<std::shared_ptr<log::Reader>(std::size_t index)>;

/// For an OpenLog to give a reader that another owns.
inline std::shared_ptr<log::Reader> borrowed(log::Reader& reader) { return {std::shared_ptr<void>{}, &reader}; }

/// Throws InputError unless each pair names a kernel of the first of `count` logs, and one of another.
void require_pairs(const log::NamePairs& pairs, std::size_t count, const OpenLog& open);

}  // namespace warpsight::gui
