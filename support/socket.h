#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/descriptor.h"

namespace warpsight {

using Milliseconds = std::chrono::milliseconds;
inline constexpr Milliseconds forever{-1};

/// A local (Unix) stream socket. `send` and `receive` also work on a pipe.
class Socket : public Descriptor {
 public:
  using Descriptor::Descriptor;

  /// Listens at `path`, which only this user can open. A path that starts with a zero byte is abstract: it leaves no
  /// file and has no permissions, so the caller must check who connects. Throws std::system_error.
  static Socket listen(const std::string& path);
  /// The result is closed if nobody listens there.
  static Socket connect(const std::string& path);
  /// The result is closed if nobody is waiting. Otherwise it is a connection that never blocks.
  Socket accept() const;
  /// Two ends that are connected to each other. Throws std::system_error.
  static std::pair<Socket, Socket> pair();

  /// Returns false if the other end is gone, or if it is not reading and this end never blocks.
  bool send(std::string_view bytes) const;
  /// Appends what has arrived. Returns false at the end of the stream.
  bool receive(std::string& bytes) const;
};

/// Returns whether any has something to read. A signal ends the wait.
bool wait_for(const std::vector<const Socket*>& sockets, Milliseconds timeout);

}  // namespace warpsight
