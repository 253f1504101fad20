#pragma once

#include <poll.h>

#include <optional>
#include <string>
#include <vector>

#include "engine/cuda/protocol.h"
#include "support/socket.h"

namespace warpsight::cuda {

/// The simulator's end of one process's socket. It never blocks.
class Channel {
 public:
  struct Message {
    protocol::Envelope<protocol::Request> envelope;
    protocol::Payload payload;  ///< Valid until the next `receive`.
  };

  Channel(Descriptor socket, pid_t peer) : socket_(std::move(socket)), peer_(peer) {}

  pid_t peer() const { return peer_; }
  /// Whether the process may still send anything.
  bool open() const { return open_; }
  pollfd interest() const;

  void welcome(const protocol::Welcome& welcome, int memory_file);
  void send(protocol::Ticket ticket, const protocol::Response& response, protocol::Payload payload = {});
  /// Sends what did not fit earlier.
  void flush();

  /// Reads what has arrived. `next` then gives the messages that are whole.
  void receive();
  std::optional<Message> next();

 private:
  Descriptor socket_;
  pid_t peer_;
  bool open_ = true;
  std::vector<std::byte> input_, output_;
  std::size_t consumed_ = 0, filled_ = 0;
};

/// A socket in the abstract namespace, which leaves no file behind. It serves only this user's processes.
class Listener {
 public:
  struct Peer {
    Socket socket;  ///< Closed if nobody of ours is waiting.
    pid_t process = 0;
  };

  /// Under a name that no other has.
  Listener();
  explicit Listener(std::string name);

  const std::string& name() const { return name_; }
  pollfd interest() const { return {socket_.get(), POLLIN, 0}; }
  Peer accept_peer();
  std::optional<Channel> accept();

 private:
  std::string name_;
  Socket socket_;
};

}  // namespace warpsight::cuda
