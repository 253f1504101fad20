// A session's requests about the names that the program gives to its work and its memory.

#include <fmt/core.h>

#include "engine/cuda/server/session.h"

namespace warpsight::cuda {
namespace {

/// Takes a text, and the 0 that ends it, off the front of `texts`.
std::string take_text(std::string_view& texts) {
  std::string text{texts.substr(0, texts.find('\0'))};
  texts.remove_prefix(std::min(text.size() + 1, texts.size()));
  return text;
}

}  // namespace

void Session::handle(const protocol::EnterRange& request, const Message& message) {
  std::string_view texts = protocol::text_of(message.payload);
  range_ = system_.recorder().add_range(range_, {.kind = request.kind,
                                                 .name = take_text(texts),
                                                 .detail = take_text(texts),
                                                 .file = take_text(texts),
                                                 .line = request.line,
                                                 .resumed = request.resumed});
}

void Session::handle(const protocol::LeaveRanges& request, const Message&) {
  for (std::uint32_t left = 0; left < request.count && range_ != nullptr; ++left) range_ = range_->parent;
}

void Session::handle(const protocol::RangesTooDeep&, const Message&) {
  device_.report(
      log::Message::Kind::Warning,
      fmt::format("ranges are nested more than {} deep, and the inner ones are not recorded; is a pop missing?",
                  max_range_depth - 1));
}

void Session::handle(const protocol::CalledFrom& request, const Message& message) {
  python_call_ = log::RangeInfo{
      .kind = RangeKind::Operator, .file = std::string{protocol::text_of(message.payload)}, .line = request.line};
}

void Session::handle(const protocol::NameMemory& request, const Message& message) {
  for (const sys::BufferPart& part : system_.buffers().name_part(address_space(), request.address, request.bytes,
                                                                 std::string{protocol::text_of(message.payload)})) {
    parts_.push_back(part);
  }
}

void Session::give_provenance(device::OperationId operation, const protocol::Work& work) {
  sys::Provenance provenance{range_, std::exchange(parts_, {})};
  std::optional<log::RangeInfo> call = std::exchange(python_call_, {});
  if (const auto* launch = std::get_if<protocol::Launch>(&work); launch != nullptr && call) {
    call->name = log::short_kernel_name(kernels_.at(launch->kernel)->code.name);
    provenance.range = system_.recorder().add_range(range_, std::move(*call));
  }
  device_.set_provenance(operation, std::move(provenance));
}

}  // namespace warpsight::cuda
