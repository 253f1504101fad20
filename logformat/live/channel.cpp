#include "logformat/live/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace warpsight::log {
namespace {

[[noreturn]] void system_failure(const std::string& action, int cause = errno) {
  throw std::system_error(cause, std::generic_category(), action);
}

sockaddr_un socket_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) system_failure("cannot use the socket " + path, ENAMETOOLONG);
  path.copy(address.sun_path, path.size());
  return address;
}

}  // namespace

Channel::Channel(Channel&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Channel& Channel::operator=(Channel&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

Channel::~Channel() {
  if (descriptor_ >= 0) close(descriptor_);
}

Channel Channel::listen(const std::string& path) {
  const sockaddr_un address = socket_address(path);
  Channel listener{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (bind(listener.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0 || ::listen(listener.descriptor_, SOMAXCONN) != 0) {
    system_failure("cannot listen on " + path);
  }
  return listener;
}

Channel Channel::connect(const std::string& path) {
  const sockaddr_un address = socket_address(path);
  Channel channel{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (::connect(channel.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return channel;
}

Channel Channel::accept() const {
  return Channel{accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
}

bool Channel::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == ENOTSOCK) sent = write(descriptor_, bytes.data(), bytes.size());
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

bool Channel::receive(std::string& bytes) const {
  char buffer[1 << 16];
  const ssize_t size = read(descriptor_, buffer, sizeof buffer);
  if (size > 0) bytes.append(buffer, static_cast<std::size_t>(size));
  return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

bool wait_for(const std::vector<const Channel*>& channels, Milliseconds timeout) {
  std::vector<pollfd> watched;
  for (const Channel* channel : channels) watched.push_back({channel->descriptor(), POLLIN, 0});
  return poll(watched.data(), watched.size(), static_cast<int>(timeout.count())) > 0;
}

std::string private_folder() {
  // XDG_RUNTIME_DIR and TMPDIR differ between a login, ssh and a batch job, and the first goes at logout.
  const char* chosen = std::getenv("WARPSIGHT_RUNTIME_DIR");
  std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp/warpsight-" + std::to_string(geteuid());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) system_failure("cannot make " + folder);
  struct stat status = {};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw std::runtime_error(folder + " is not a folder that only you can open; name one in WARPSIGHT_RUNTIME_DIR");
  }
  return folder;
}

Child::Child(const std::vector<std::string>& command) : errors_(memfd_create("errors", MFD_CLOEXEC)) {
  int ends[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) system_failure("cannot start " + command[0]);
  channel_ = Channel{ends[0]};
  const Channel theirs{ends[1]};
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors_.descriptor(), STDERR_FILENO);
  const int failure = posix_spawnp(&process_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) system_failure("cannot start " + command[0], failure);
}

Child::~Child() {
  channel_ = {};
  kill(process_, SIGTERM);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::string Child::complaints() const {
  constexpr off_t kept = 400;
  std::string text(kept, '\0');
  const off_t from = std::max<off_t>(lseek(errors_.descriptor(), 0, SEEK_END) - kept, 0);
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(pread(errors_.descriptor(), text.data(), text.size(), from), 0)));
  return text;
}

}  // namespace warpsight::log
