#include "support/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <system_error>

namespace warpsight {
namespace {

[[noreturn]] void socket_failure(const std::string& action, int cause) {
  throw std::system_error(cause, std::generic_category(), action);
}

class SocketAddress {
 public:
  explicit SocketAddress(const std::string& path) : length_(path.size()) {
    if (length_ >= sizeof address_.sun_path) socket_failure("cannot use the socket " + path, ENAMETOOLONG);
    path.copy(address_.sun_path, length_);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  /// Without the zeros that follow, which would be part of an abstract name.
  socklen_t size() const { return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length_); }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
  std::size_t length_;
};

}  // namespace

Socket Socket::listen(const std::string& path) {
  const SocketAddress address{path};
  Socket listener{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  const bool has_file = !path.starts_with('\0');
  if (!listener || bind(listener.get(), address.get(), address.size()) != 0 ||
      (has_file && chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0) || ::listen(listener.get(), SOMAXCONN) != 0) {
    const int cause = errno;
    socket_failure("cannot listen on " + (has_file ? path : '@' + path.substr(1)), cause);
  }
  return listener;
}

Socket Socket::connect(const std::string& path) {
  const SocketAddress address{path};
  Socket connection{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (::connect(connection.get(), address.get(), address.size()) != 0) return Socket{};
  return connection;
}

std::pair<Socket, Socket> Socket::pair() {
  int ends[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) socket_failure("cannot make a socket", errno);
  return {Socket{ends[0]}, Socket{ends[1]}};
}

Socket Socket::accept() const { return Socket{accept4(get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}; }

bool Socket::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    ssize_t sent = ::send(get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == ENOTSOCK) sent = write(get(), bytes.data(), bytes.size());
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

bool Socket::receive(std::string& bytes) const {
  char buffer[1 << 16];
  const ssize_t size = read(get(), buffer, sizeof buffer);
  if (size > 0) bytes.append(buffer, static_cast<std::size_t>(size));
  return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

bool wait_for(const std::vector<const Socket*>& sockets, Milliseconds timeout) {
  std::vector<pollfd> watched;
  for (const Socket* each : sockets) watched.push_back({each->get(), POLLIN, 0});
  return poll(watched.data(), watched.size(), static_cast<int>(timeout.count())) > 0;
}

}  // namespace warpsight
