#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Local sockets and child processes: all that live runs and remote logs need of the operating system.

namespace warpsight::log {

using Milliseconds = std::chrono::milliseconds;
inline constexpr Milliseconds forever{-1};

/// Owns a file descriptor.
class Channel {
 public:
  Channel() = default;
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&& other) noexcept;
  ~Channel();

  /// A socket at `path` that only this user can open. Throws std::system_error.
  static Channel listen(const std::string& path);
  /// These are closed channels if there is nobody. What `accept` returns never blocks.
  static Channel connect(const std::string& path);
  Channel accept() const;

  int descriptor() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

  /// Returns false if the other end is gone, or is not reading and this never blocks.
  bool send(std::string_view bytes) const;
  /// Appends what has arrived. Returns false at the end of the stream.
  bool receive(std::string& bytes) const;

 private:
  int descriptor_ = -1;
};

/// Returns whether any has something to read. A signal ends the wait.
bool wait_for(const std::vector<const Channel*>& channels, Milliseconds timeout);

/// A folder of this user's alone, the same in each of their logins. Throws std::runtime_error if someone else has it.
std::string private_folder();

/// A program whose standard input and output are `channel()`. It is ended with this object.
class Child {
 public:
  /// Throws std::system_error if it cannot start.
  explicit Child(const std::vector<std::string>& command);
  ~Child();

  const Channel& channel() const { return channel_; }
  /// The end of what it has written to standard error.
  std::string complaints() const;

 private:
  Channel channel_;
  Channel errors_;
  int process_ = 0;
};

}  // namespace warpsight::log
