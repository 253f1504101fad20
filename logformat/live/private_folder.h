#pragma once

#include <string>

namespace warpsight::log {

/// Where this user's live runs keep their status files and sockets. It is the same in each of their logins, and closed
/// to everyone else. Throws std::runtime_error if someone else owns it or can open it.
std::string private_folder();

}  // namespace warpsight::log
