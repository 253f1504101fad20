// What a session tells the device of each request, by which a resumed run knows that the program does as before.

#include "engine/cuda/server/session.h"
#include "engine/device/watcher.h"

namespace warpsight::cuda {
namespace {

using device::digest_of;
using device::HostCall;

/// Addresses in the host's own memory, and the names that the program gives, may differ from run to run.
struct CallOf {
  using Kind = HostCall::Kind;
  using Noted = std::optional<HostCall>;

  // When these come depends on the host's own speed.
  Noted operator()(const protocol::UpcallDone&) const { return {}; }
  Noted operator()(const protocol::Concurrent&) const { return {}; }
  Noted operator()(const protocol::TimedOnHost&) const { return {}; }

  Noted operator()(const protocol::Enqueue& request) const {
    constexpr std::array kinds{Kind::Mark, Kind::Launch, Kind::Copy, Kind::Fill, Kind::Mark, Kind::Copy};
    static_assert(kinds.size() == std::variant_size_v<protocol::Work>);
    const protocol::Payload after = payload.first(request.dependencies * sizeof(protocol::Sequence));
    const auto* fill = std::get_if<protocol::Fill>(&request.work);
    return HostCall{kinds[request.work.index()], 0,
                    digest_of(request.stream, request.in_stream_order, request.overlaps,
                              device::digest_of_text(protocol::text_of(after)), fill != nullptr ? fill->value : 0)};
  }
  Noted operator()(const protocol::Allocate& request) const {
    return HostCall{Kind::Allocation, 0, digest_of(request.bytes, request.kind)};
  }
  Noted operator()(const protocol::Wait& request) const {
    return HostCall{Kind::Wait, 0, digest_of(request.scope, request.subject, request.poll)};
  }
  Noted operator()(const protocol::LoadModule&) const { return HostCall{Kind::Code}; }
  Noted operator()(const protocol::FindKernel&) const { return HostCall{Kind::Code, 1}; }
  Noted operator()(const protocol::CreateStream& request) const { return other(request.priority, request.blocking); }
  Noted operator()(const protocol::SetLimits& request) const { return other(request.stack_bytes, request.heap_bytes); }
  Noted operator()(const protocol::Map& request) const {
    return other(request.mapping.begin, request.mapping.physical);
  }
  Noted operator()(const protocol::RegisterHost& request) const { return other(request.bytes); }
  Noted operator()(const protocol::OpenMemory& request) const { return other(request.address, request.bytes); }
  Noted operator()(const protocol::CreateTexture& request) const {
    const exec::Texture& texture = request.texture;
    return other(texture.image.bytes(), texture.addressing[0], texture.linear_filter, texture.normalized_coordinates);
  }
  Noted operator()(const auto&) const { return other(0); }

  Noted other(auto... values) const { return HostCall{Kind::Other, type, digest_of(values...)}; }

  std::size_t type;
  protocol::Payload payload;
};

}  // namespace

void Session::note_request(const Message& message) {
  if (device_.watcher() == nullptr) return;
  const protocol::Request& request = message.envelope.body;
  if (const auto call = std::visit(CallOf{request.index(), message.payload}, request)) device_.note_call(*call);
}

void Session::note_answer(const protocol::Reply& answer) {
  device_.note_call({HostCall::Kind::Answer, 0, digest_of(answer.status, answer.first, answer.second)});
}

void Session::handle(const protocol::OpenMemory& request, const Message& message) {
  const exec::Rows memory{.process = process_, .address = request.address, .width = request.bytes};
  if (device::Watcher* watcher = device_.watcher()) watcher->opening(memory);
  system_.checker().transferred(device::no_operation, "", address_space().spans_of(memory), {});
  reply(message, {});
}

void Session::handle(const protocol::CloseMemory&, const Message&) {
  if (device::Watcher* watcher = device_.watcher()) watcher->closing();
}

/// The signal that stops a run usually ends its program too. The GPU may still go as far as the program was waiting
/// for, since an unbroken run does just that, and so reach a point for a checkpoint.
void Session::outlast_stopped_process() {
  if (device_.watcher() == nullptr) return;
  device_.idle();
  const auto is_waiting = [&] {
    has_work();
    return !waiters_.empty() && upcalls_.empty() && registrations_.empty() &&
           std::ranges::none_of(waiters_, [&](const Waiter& one) { return one.gives_up_at != never || is_over(one); });
  };
  if (!device_.stopping()) return;
  while (device_.busy() && is_waiting()) device_.step();
  device_.interrupt();
  device_.stop(log::Status::Interrupted);
}

}  // namespace warpsight::cuda
