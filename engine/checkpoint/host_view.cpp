#include "engine/checkpoint/host_view.h"

#include "engine/checkpoint/digests.h"

namespace warpsight::checkpoint {

HostView::HostView(sys::System& system, JournalWriter& journal)
    : system_(system), memory_(system.memory()), journal_(journal) {
  memory_.watch_touches(*this);
}

void HostView::touched(const exec::Allocation& allocation) {
  if (!allocation.is_open_to_host()) return;
  Copy& copy = copies_[allocation.id];
  copy.span = {allocation.address, allocation.end()};
  // A shadow has whole pages, and the rest of those is none of the GPU's business.
  if (const exec::Registration* range = memory_.host_pages().shadowed_at(allocation.address))
    copy.span = {range->mapping.physical, range->mapping.translate(range->mapping.end)};
  take_copy(copy);
  published_ = false;
}

void HostView::take_copy(Copy& copy) {
  journal_.add({Entry::Kind::Expect, copy.span.begin, digest_of_memory(memory_, copy.span), copy.span.bytes()});
  copy.chunks.clear();
  for (const exec::Span& chunk : pack::chunks_in(memory_, copy.span))
    copy.chunks[chunk.begin] = pack::bytes_at(memory_, chunk);
}

void HostView::drop_freed() {
  std::erase_if(copies_, [&](const auto& entry) {
    const exec::Allocation* allocation = memory_.find(entry.second.span.begin);
    return allocation == nullptr || allocation->id != entry.first;
  });
}

void HostView::prepare() {
  if (!std::exchange(published_, false)) return;
  drop_freed();
  for (auto& entry : copies_) take_copy(entry.second);
}

void HostView::publish() {
  if (copies_.empty() || std::exchange(published_, true)) return;
  drop_freed();
  for (auto& entry : copies_) add_patches(entry.second);
  // A running kernel may have stores under way, whose addresses it does not look up again.
  if (system_.clock().runs_grid()) return;
  copies_.clear();
  system_.machine().forget_touches();
}

/// Only the bytes that changed, as those beside them may be the host's own pointers.
void HostView::add_patches(Copy& copy) {
  memory_.refresh(copy.span.begin, copy.span.bytes());
  for (const exec::Span& chunk : pack::chunks_in(memory_, copy.span))
    copy.chunks.try_emplace(chunk.begin, chunk.bytes(), '\0');
  for (const auto& [address, before] : copy.chunks) {
    const std::string_view now = pack::bytes_at(memory_, {address, address + before.size()});
    if (now == before) continue;
    std::string patch(2 * now.size(), '\0');
    for (std::size_t at = 0; at < now.size(); ++at) {
      if (now[at] == before[at]) continue;
      patch[at] = now[at];
      patch[now.size() + at] = 1;
    }
    journal_.add({Entry::Kind::Patch, address}, patch);
  }
}

void apply_patch(exec::DeviceMemory& memory, Address address, std::string_view patch) {
  const std::string_view marks = patch.substr(patch.size() / 2);
  for (std::size_t begin = marks.find('\1'); begin != std::string_view::npos;) {
    const std::size_t end = std::min(marks.find('\0', begin), marks.size());
    std::memcpy(memory.host(address + begin), &patch[begin], end - begin);
    memory.stored(address + begin, end - begin);
    begin = marks.find('\1', end);
  }
  memory.host_pages().flush();
}

}  // namespace warpsight::checkpoint
