// What a slice asks the host for before it needs it. Nothing here changes a result.

#include <algorithm>

#include "engine/timing/cache/l2_slice.h"

namespace warpsight::timing {

void L2Slice::warm_parts() const {
  for (const Ring<Packet>* queue : {&queue_, &inbox, &asks_}) queue->warm_head(6);
  answers_.warm_head();
  for (const Ring<Packet>* queue : {&queue_, &outbox}) queue->warm_tail();
  tally_.warm_host_cache();
  tags_.policies().warm_host_cache();
  wait_lists_.warm_host_cache();
  children_.warm_host_cache();
}

void L2Slice::warm_requests() {
  for (const Ring<Packet>* queue : {&queue_, &inbox, &asks_}) {
    const std::uint32_t count = std::min(queue->size(), request_lookahead);
    for (std::uint32_t index = 0; index < count && (*queue)[index].cycle < until_; ++index)
      prefetch_all(*(*queue)[index].request);
  }
  for (std::uint32_t index = 0; index < answers_.size() && answers_[index].cycle < until_; ++index)
    prefetch_bytes(answers_[index].request, sizeof(Request));
  if (twin_ == nullptr) return;
  twin_->asks_.warm_tail();
  twin_->answers_.warm_tail();
}

void L2Slice::warm_set(const Request& request) {
  const std::span<Line> set = tags_.set_of(request.home_index);
  prefetch_bytes(set.data(), set.size_bytes());
  if (request.kind == Request::Kind::Store) prefetch_all(request.footprint->bytes);
  if (!request.crossed && request.only_reads()) merger_.warm_host_cache(request);
}

/// Calls `visit` with each line for which the twin's data come in this stretch.
template <class Visit>
void L2Slice::each_due_child(Visit&& visit) {
  for (std::uint32_t index = 0; index < answers_.size() && answers_[index].cycle < until_; ++index) {
    const Request* const request = answers_[index].request;
    if (request != nullptr && request->child) visit(tags_[request->way_of_copy]);
  }
}

void L2Slice::warm_sets() {
  for (const Ring<Packet>* queue : {&queue_, &inbox, &asks_}) {
    const std::uint32_t count = std::min(queue->size(), lookahead);
    for (std::uint32_t index = 0; index < count && (*queue)[index].cycle < until_; ++index)
      warm_set(*(*queue)[index].request);
  }
  each_due_child([](const Line& line) { prefetch_all(line); });
}

void L2Slice::warm_waiters() {
  each_due_child([&](const Line& line) { warm_waiter(line); });
}

void L2Slice::warm_replies() {
  each_due_child([&](const Line& line) { warm_reply(line); });
}

}  // namespace warpsight::timing
