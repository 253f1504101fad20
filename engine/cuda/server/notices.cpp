#include "engine/cuda/server/notices.h"

#include "engine/cuda/notice.h"

namespace warpsight::cuda {

Notices::Notices(const Listener& sessions) : listener_(sessions.name() + std::string{notice_socket_suffix}) {}

void Notices::add_interests(std::vector<pollfd>& interests) const {
  interests.push_back(listener_.interest());
  for (const Sender& sender : senders_) interests.push_back({sender.socket.get(), POLLIN, 0});
}

void Notices::serve(device::Device& device) {
  if (Socket socket = listener_.accept_peer().socket) senders_.push_back({std::move(socket)});
  senders_.remove_if([&](Sender& sender) {
    if (sender.socket.receive(sender.message)) return false;
    report(sender.message, device);
    return true;
  });
}

void Notices::report(const std::string& message, device::Device& device) {
  if (message.empty() || !told_.insert(message).second) return;
  const auto kind = static_cast<Notice>(message.front());
  const std::string text = message.substr(1);
  if (kind == Notice::Failure) throw InputError(text);
  device.report(kind == Notice::Note ? log::Message::Kind::Note : log::Message::Kind::Warning, text);
}

}  // namespace warpsight::cuda
