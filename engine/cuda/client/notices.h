#pragma once

#include <string_view>

#include "engine/cuda/notice.h"

namespace warpsight::cuda::client {

/// Tells the user, once a run for each text. It takes no lock and makes no context. A failure ends the run.
void send_notice(Notice kind, std::string_view text);

}  // namespace warpsight::cuda::client
