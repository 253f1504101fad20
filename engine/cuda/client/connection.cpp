#include "engine/cuda/client/connection.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

#include "engine/cuda/client/error.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {
namespace {

/// More than a full queue of launches takes, so that none of them waits for the simulator to read the socket.
constexpr std::size_t batch_limit = 4_MiB;

/// The simulator ends the programs that it started before it goes, so this is for one that was killed.
[[noreturn]] void lose_simulator() {
  std::fputs("warpsight: the simulator has gone, so the program ends\n", stderr);
  _exit(EXIT_FAILURE);
}

[[noreturn]] void await_end(int socket, protocol::Payload last_output) {
  print_device_output(last_output);
  std::fflush(stdout);
  std::fflush(nullptr);
  shutdown(socket, SHUT_WR);
  // Exiting at once would let a script go on to its next command.
  char ignored = 0;
  while (read(socket, &ignored, 1) != 0 && errno != ECONNRESET) continue;
  _exit(EXIT_FAILURE);
}

int connect_to_simulator() {
  const int connected = connect_to_socket("");
  if (connected >= 0) return connected;
  std::fputs("warpsight: no simulator answers; start this program with `warpsight run`\n", stderr);
  fail(Status::NoDevice);
}

void read_exactly(int socket, void* destination, std::size_t bytes) {
  for (auto* next = static_cast<char*>(destination); bytes > 0;) {
    const ssize_t count = read(socket, next, bytes);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) lose_simulator();
    next += count;
    bytes -= static_cast<std::size_t>(count);
  }
}

/// Returns the descriptor that comes with it.
int receive_welcome(int socket, protocol::Welcome& welcome) {
  iovec data{&welcome, sizeof welcome};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  ssize_t count = 0;
  do {
    count = recvmsg(socket, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC);
  } while (count < 0 && errno == EINTR);
  if (count != sizeof welcome) lose_simulator();
  int descriptor = -1;
  if (cmsghdr* header = CMSG_FIRSTHDR(&message)) std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
  return descriptor;
}

thread_local bool runs_callback = false;

void call(const protocol::Callback& callback) {
  runs_callback = true;
  if (callback.takes_stream) {
    using Function = void (*)(void*, Status, void*);
    reinterpret_cast<Function>(callback.function)(callback.stream, callback.status, callback.argument);
  } else {
    reinterpret_cast<void (*)(void*)>(callback.function)(callback.argument);
  }
  runs_callback = false;
}

}  // namespace

int connect_to_socket(std::string_view suffix) {
  const char* base = std::getenv(protocol::socket_variable);
  if (base == nullptr) return -1;
  if (!std::string_view{base}.starts_with(protocol::socket_prefix)) {
    std::fputs("warpsight: its libcuda.so.1 is from another build; build or install Warpsight again\n", stderr);
    _exit(EXIT_FAILURE);
  }
  const std::string name = '\0' + std::string{base} + std::string{suffix};  // An abstract name starts with a zero byte.
  sockaddr_un address{.sun_family = AF_UNIX};
  if (name.size() >= sizeof address.sun_path) return -1;
  name.copy(address.sun_path, name.size());
  const int connected = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size());
  if (connect(connected, reinterpret_cast<const sockaddr*>(&address), size) == 0) return connected;
  close(connected);
  return -1;
}

bool send_all(int socket, protocol::Payload bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return true;
}

bool in_callback() { return runs_callback; }

void print_device_output(protocol::Payload output) {
  if (output.empty()) return;
  std::fwrite(output.data(), 1, output.size(), stdout);
  std::fflush(stdout);
}

Connection::Connection(std::mutex& mutex) : mutex_(mutex), socket_(connect_to_simulator()) {
  memory_file_ = receive_welcome(socket_, welcome_);
}

void Connection::append(protocol::Ticket ticket, const protocol::Request& request, protocol::Payload payload,
                        protocol::Payload more) {
  const protocol::Envelope<protocol::Request> envelope{payload.size() + more.size(), ticket, request};
  for (const protocol::Payload part : {protocol::bytes_of(envelope), payload, more}) protocol::append(batch_, part);
}

void Connection::post(const protocol::Request& request, protocol::Payload payload, protocol::Payload more) {
  append(protocol::service_ticket, request, payload, more);
  if (batch_.size() > batch_limit) flush();
}

void Connection::flush() {
  if (!send_all(socket_, batch_)) lose_simulator();
  batch_.clear();
}

void Connection::announce_work() {
  if (!std::exchange(announced_, true)) flush();
}

protocol::Ticket Connection::new_ticket() {
  if (++last_ticket_ == protocol::service_ticket) ++last_ticket_;
  return last_ticket_;
}

Connection::Message Connection::receive(protocol::Ticket ticket) {
  while (true) {
    const auto mine = std::find_if(inbox_.begin(), inbox_.end(),
                                   [&](const Message& message) { return message.envelope.ticket == ticket; });
    if (mine != inbox_.end()) {
      Message message = std::move(*mine);
      inbox_.erase(mine);
      return message;
    }
    if (reading_) {
      delivered_.wait(mutex_);
      continue;
    }
    reading_ = true;
    mutex_.unlock();
    Message message;
    read_exactly(socket_, &message.envelope, sizeof message.envelope);
    message.payload.resize(message.envelope.payload_bytes);
    read_exactly(socket_, message.payload.data(), message.payload.size());
    if (std::holds_alternative<protocol::End>(message.envelope.body)) await_end(socket_, message.payload);
    mutex_.lock();
    reading_ = false;
    inbox_.push_back(std::move(message));
    delivered_.notify_all();
  }
}

Status Connection::serve(const Message& message) {
  const auto& upcall = std::get<protocol::Upcall>(message.envelope.body);
  print_device_output(message.payload);
  bool succeeded = true;
  mutex_.unlock();
  if (const auto* copy = std::get_if<protocol::Copy>(&upcall.work)) succeeded = move_data(*copy);
  if (const auto* callback = std::get_if<protocol::Callback>(&upcall.work)) call(*callback);
  mutex_.lock();
  post(protocol::UpcallDone{upcall.token});
  flush();
  return succeeded ? Status::Success : Status::InvalidValue;
}

Answer Connection::ask(protocol::Ticket ticket, const protocol::Request& request, protocol::Payload payload) {
  append(ticket, request, payload, {});
  announced_ = false;
  flush();
  Status upcall_status = Status::Success;
  while (true) {
    Message message = receive(ticket);
    if (std::holds_alternative<protocol::Upcall>(message.envelope.body)) {
      upcall_status = serve(message);
      continue;
    }
    auto reply = std::get<protocol::Reply>(message.envelope.body);
    if (reply.sticky) sticky_error_ = reply.status;
    if (reply.status == Status::Success) reply.status = upcall_status;
    return {reply, std::move(message.payload)};
  }
}

Answer Connection::ask(const protocol::Request& request, protocol::Payload payload) {
  Answer answer = ask(new_ticket(), request, payload);
  require(answer.reply.status == Status::Success, answer.reply.status);
  return answer;
}

void Connection::expose() {
  if (exposed_) return;
  exposed_ = true;
  post(protocol::Exposed{});
  flush();
  sigset_t all, before;  // The program's signals are for its own threads.
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([this] {
    const std::lock_guard lock{mutex_};
    while (true) {
      if (serve(receive(protocol::service_ticket)) != Status::Success) {
        report("an asynchronous copy found its host memory gone, and was left out");
      }
    }
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Connection::report(std::string_view text, bool fatal) {
  ask(new_ticket(), protocol::Report{fatal}, text_payload(text));
}

void Connection::abandon() {
  close(socket_);
  socket_ = -1;
}

}  // namespace warpsight::cuda::client
