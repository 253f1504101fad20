#pragma once

#include <string_view>

// A line for the user from any process of the program. It has a socket of its own, so that a process that only compiles
// or has yet to fork can speak without becoming a user of the GPU. The sender writes the kind and the text, ends its
// half of the stream, and waits for the simulator to close the other.

namespace warpsight::cuda {

/// What follows the name of the simulator's socket.
inline constexpr std::string_view notice_socket_suffix = "-notices";

enum class Notice : char { Note = 'n', Warning = 'w', Failure = 'f' };

}  // namespace warpsight::cuda
