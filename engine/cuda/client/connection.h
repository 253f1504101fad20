#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <string_view>
#include <vector>

#include "engine/cuda/protocol.h"

namespace warpsight::cuda::client {

using protocol::text_payload;

/// Writes what kernels printed to the program's own standard output, in order with the rest.
void print_device_output(protocol::Payload output);

/// A connection to the simulator's socket whose name ends in `suffix`, or -1.
int connect_to_socket(std::string_view suffix);
/// False if the other end is gone.
bool send_all(int socket, protocol::Payload bytes);

/// Whether this thread is running one of the program's callbacks.
bool in_callback();

struct Answer {
  protocol::Reply reply;
  std::vector<std::byte> payload;
};

/// The line to the simulator. Callers hold `mutex`; it is released while they wait, so other threads can go on.
class Connection {
 public:
  /// Fails with NoDevice if the program was not started by the simulator.
  explicit Connection(std::mutex& mutex);

  const protocol::Welcome& device() const { return welcome_; }
  int memory_file() const { return memory_file_; }
  /// The error of a kernel that faulted.
  Status sticky_error() const { return sticky_error_; }

  /// Adds a request that has no reply to the batch.
  void post(const protocol::Request& request, protocol::Payload payload = {}, protocol::Payload more = {});

  /// Sends the batch now if it is the first since the last question. A process that then dies without a word is
  /// known to have left work behind.
  void announce_work();

  protocol::Ticket new_ticket();
  /// Sends the batch and the request, and serves the ticket's upcalls until the reply comes.
  Answer ask(protocol::Ticket ticket, const protocol::Request& request, protocol::Payload payload = {});
  /// The same with a new ticket, failing unless the reply is a success.
  Answer ask(const protocol::Request& request, protocol::Payload payload = {});

  /// Starts the thread that runs callbacks, and lets the simulator go on while the program makes no calls.
  void expose();

  /// Tells the user, through the simulator.
  void report(std::string_view text, bool fatal = false);

  /// In the child of a fork, which must not speak on its parent's line.
  void abandon();

 private:
  struct Message {
    protocol::Envelope<protocol::Response> envelope;
    std::vector<std::byte> payload;
  };

  void append(protocol::Ticket ticket, const protocol::Request& request, protocol::Payload payload,
              protocol::Payload more);
  void flush();
  Message receive(protocol::Ticket ticket);
  Status serve(const Message& message);

  std::mutex& mutex_;
  int socket_ = -1;
  int memory_file_ = -1;
  protocol::Welcome welcome_;
  Status sticky_error_ = Status::Success;
  std::vector<std::byte> batch_;
  protocol::Ticket last_ticket_ = protocol::service_ticket;
  bool exposed_ = false, announced_ = false;

  // Of the threads that wait, one reads the socket and leaves the others' messages in the inbox.
  bool reading_ = false;
  std::list<Message> inbox_;
  std::condition_variable_any delivered_;
};

}  // namespace warpsight::cuda::client
