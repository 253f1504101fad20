#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "engine/base/bits.h"
#include "engine/base/pool.h"
#include "engine/base/ring.h"
#include "engine/timing/network/request.h"

namespace warpsight::timing {

/// The request coalescer before a slice. A read stays open from its arrival until its data take its GPC's link,
/// however long it queues, misses or waits for that link. Equal reads from the GPC's other SMs join it meanwhile, and
/// the one reply carries them all.
class Merger {
 public:
  /// `outbox` is the slice's, and every reply goes into it through `send`.
  Merger(const config::CrossbarConfig& config, Ring<Packet>& outbox)
      : limit_(config.merge_limit), window_(config.merge_window), outbox_(outbox) {}

  /// Whether the read joins an open one. If not, it opens one of its own. A reply made now would go out at `leaves`.
  bool joins(Request& read, Cycle now, Cycle leaves) {
    if (limit_ == 1 || read.multicast) return false;
    const std::uint64_t key = key_of(read);
    Open& open = open_[scatter(key, entries)];
    if (open.key != key || now >= open.closes || now - open.opened >= window_ || open.readers == limit_ ||
        (read.sectors & ~open.sectors) != 0 || read.advice() != open.advice ||
        has_reader_in(open, read.origin.sm, now)) {
      open.begin(key, read, now);
      return false;
    }
    ++open.readers;
    read.left_l2 = read.at_l2;
    if (now >= open.leaves) {
      push(read, leaves, Packet::Sharing::Follows);
      return true;
    }
    Request& leader = *open.leader;
    if (open.leaves != never) {
      outbox_[outbox_.size() - (sent_ - open.packet)].sharing = Packet::Sharing::Leads;
      read.next = std::exchange(leader.next, &read);
    } else {
      if (leader.followers == 0) leader.followers = followers_.add(nullptr);
      read.next = std::exchange(followers_[leader.followers], &read);
    }
    return true;
  }

  /// The slice has served the request `now`, and its reply comes out of the slice's pipeline at `leaves`.
  void send(Request& request, Cycle now, Cycle leaves) {
    request.next = nullptr;
    if (request.only_reads() && limit_ != 1) close(request, now, leaves);
    request.left_l2 = request.age(now);
    push(request, leaves, request.next != nullptr ? Packet::Sharing::Leads : Packet::Sharing::None);
  }

  std::span<const Cycle> links_free;  ///< When the link to each GPC is, as of the last edge. The crossbar sets this.

  void warm_host_cache(const Request& read) const { prefetch_all(open_[scatter(key_of(read), entries)]); }

 private:
  static std::uint64_t key_of(const Request& read) {
    return read.line | std::uint64_t{read.origin.cluster} << line_number_bits;
  }

  void push(Request& reply, Cycle leaves, Packet::Sharing sharing) {
    outbox_.push({.cycle = leaves,
                  .request = &reply,
                  .destination = reply.origin.sm,
                  .bytes = reply.bytes_back(),
                  .sharing = sharing});
    ++sent_;
  }

  void close(Request& leader, Cycle now, Cycle leaves) {
    if (Open& open = open_[scatter(key_of(leader), entries)]; open.leader == &leader && open.leaves == never) {
      open.leaves = leaves;
      open.closes = std::max(leaves, links_free[leader.origin.cluster]);
      open.packet = sent_;
    }
    if (leader.followers == 0) return;
    leader.next = followers_[leader.followers];
    followers_.remove(leader.followers);
    for (Request* follower = leader.next; follower != nullptr; follower = follower->next) {
      follower->left_l2 = follower->age(now);
      follower->waited_for(leader, now);
    }
  }

  static constexpr unsigned entries = 256;  // A guess.

  struct alignas(64) Open {
    std::uint64_t key = 0;
    Request* leader = nullptr;
    Cycle opened = 0;
    Cycle leaves = 0;          ///< The slice. From then on `leader` is not ours. `never` until it has been served.
    Cycle closes = 0;          ///< When its reply takes the link; `never` likewise.
    std::uint32_t packet = 0;  ///< The number of its reply.
    std::uint32_t readers = 0;
    std::uint16_t sm = 0;  ///< The leader's, like the next two.
    Sectors sectors = 0;
    LineAdvice advice;

    /// Field by field: the host stalls on copying an object that it has only just written.
    void begin(std::uint64_t of, Request& read, Cycle now) {
      key = of;
      leader = &read;
      opened = now;
      leaves = closes = never;
      readers = 1;
      sm = read.origin.sm;
      sectors = read.sectors;
      advice = read.advice();
    }
  };

  /// A shared reply reaches each SM once: links.load.chip, whose SMs read each line twice, gains nothing on the card.
  bool has_reader_in(const Open& open, unsigned sm, Cycle now) {
    if (open.sm == sm || now >= open.leaves) return open.sm == sm;
    const Request& leader = *open.leader;
    const Request* follower = open.leaves != never    ? leader.next
                              : leader.followers != 0 ? followers_[leader.followers]
                                                      : nullptr;
    while (follower != nullptr && follower->origin.sm != sm) follower = follower->next;
    return follower != nullptr;
  }

  unsigned limit_;
  Cycles window_;
  Ring<Packet>& outbox_;
  std::uint32_t sent_ = 0;
  std::array<Open, entries> open_{};
  Table<Request*> followers_;  ///< Of reads that have not been served, whose own `next` may be in use.
};

}  // namespace warpsight::timing
