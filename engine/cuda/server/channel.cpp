#include "engine/cuda/server/channel.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <cerrno>
#include <random>

namespace warpsight::cuda {

pollfd Channel::interest() const {
  return {open_ ? socket_.get() : -1, static_cast<short>(output_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
}

void Channel::welcome(const protocol::Welcome& welcome, int memory_file) {
  iovec data{const_cast<protocol::Welcome*>(&welcome), sizeof welcome};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof memory_file)] = {};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {.cmsg_len = CMSG_LEN(sizeof memory_file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), &memory_file, sizeof memory_file);
  if (memory_file < 0) message.msg_controllen = 0;
  open_ = sendmsg(socket_.get(), &message, MSG_NOSIGNAL) == sizeof welcome;
}

void Channel::send(protocol::Ticket ticket, const protocol::Response& response, protocol::Payload payload) {
  protocol::append(output_,
                   protocol::bytes_of(protocol::Envelope<protocol::Response>{payload.size(), ticket, response}));
  protocol::append(output_, payload);
  flush();
}

void Channel::flush() {
  if (output_.empty()) return;
  const ssize_t count = ::send(socket_.get(), output_.data(), output_.size(), MSG_NOSIGNAL);
  if (count >= 0) output_.erase(output_.begin(), output_.begin() + count);
  if (count < 0 && errno != EAGAIN && errno != EINTR) output_.clear();
}

void Channel::receive() {
  constexpr std::size_t least_room = 128_KiB;
  if (consumed_ > 0) std::memmove(input_.data(), input_.data() + consumed_, filled_ - consumed_);
  filled_ -= std::exchange(consumed_, 0);
  if (input_.size() - filled_ < least_room) input_.resize(2 * filled_ + least_room);
  const ssize_t count = read(socket_.get(), input_.data() + filled_, input_.size() - filled_);
  if (count > 0) filled_ += static_cast<std::size_t>(count);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) open_ = false;
}

std::optional<Channel::Message> Channel::next() {
  protocol::Payload rest = protocol::Payload{input_}.subspan(consumed_, filled_ - consumed_);
  if (rest.size() < sizeof(Message::envelope)) return std::nullopt;
  const auto envelope = protocol::take<protocol::Envelope<protocol::Request>>(rest);
  if (rest.size() < envelope.payload_bytes) return std::nullopt;
  consumed_ += sizeof envelope + envelope.payload_bytes;
  return Message{envelope, rest.first(envelope.payload_bytes)};
}

Listener::Listener()
    : Listener(fmt::format("{}{}-{:08x}", protocol::socket_prefix, getpid(), std::random_device{}())) {}

Listener::Listener(std::string name) : name_(std::move(name)), socket_(Socket::listen('\0' + name_)) {}

Listener::Peer Listener::accept_peer() {
  Socket accepted = socket_.accept();
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!accepted || getsockopt(accepted.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) {
    return {};
  }
  return {std::move(accepted), peer.pid};
}

std::optional<Channel> Listener::accept() {
  Peer peer = accept_peer();
  if (!peer.socket) return std::nullopt;
  return Channel{std::move(peer.socket), peer.process};
}

}  // namespace warpsight::cuda
