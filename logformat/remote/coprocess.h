#pragma once

#include <string>
#include <vector>

#include "support/socket.h"

namespace warpsight::log {

/// A program whose standard input and output are the other end of `socket()`. It is ended with this object.
class Coprocess {
 public:
  /// Throws std::system_error if it cannot start.
  explicit Coprocess(const std::vector<std::string>& command);
  ~Coprocess();
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;

  const Socket& socket() const { return socket_; }
  /// The last few hundred bytes that it has written to standard error.
  std::string last_errors() const;

 private:
  Socket socket_;
  Descriptor errors_;
  pid_t process_ = 0;
};

}  // namespace warpsight::log
