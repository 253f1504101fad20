#include "engine/timing/workers.h"

#include <utility>

namespace warpsight::timing {
namespace {

/// A window takes some microseconds, far less than the system needs to wake a thread, so a wait spins at first. It
/// then yields, in case the thread that it waits for needs this core. Returns false if that was not enough.
template <class Done>
bool spin_until(Done&& done) {
  constexpr unsigned spins = 400, yields = 2000;
  for (unsigned tried = 0; tried < spins + yields; ++tried) {
    if (done()) return true;
    if (tried >= spins) {
      std::this_thread::yield();
    } else {
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  }
  return false;
}

}  // namespace

Workers::Workers(unsigned threads) : shares_(threads) {}

Workers::~Workers() {
  stopping_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::run(const Work& work) {
  // Started only now, because many runs are too small to share.
  for (auto share = static_cast<unsigned>(threads_.size() + 1); share < shares_.size(); ++share) {
    threads_.emplace_back([this, share] { serve(share); });
  }
  work_ = &work;
  unfinished_ = static_cast<unsigned>(shares_.size());
  const std::uint32_t round = ++round_;
  if (sleepers_ != 0) round_.notify_all();
  claim_shares(0, round);
  while (!spin_until([&] { return unfinished_ == 0; })) {
  }
  for (Share& share : shares_) {
    if (share.failure) std::rethrow_exception(std::exchange(share.failure, nullptr));
  }
}

void Workers::serve(unsigned first_share) {
  for (std::uint32_t seen = 0;;) {
    if (!spin_until([&] { return round_ != seen; })) {
      ++sleepers_;
      round_.wait(seen);
      --sleepers_;
    }
    seen = round_;
    if (stopping_) return;
    claim_shares(first_share, seen);
  }
}

void Workers::claim_shares(unsigned first_share, std::uint32_t round) {
  for (std::size_t tried = 0, index = first_share; tried < shares_.size(); ++tried) {
    Share& share = shares_[index];
    std::uint32_t previous = round - 1;
    if (share.claimed_in == previous && share.claimed_in.compare_exchange_strong(previous, round)) {
      try {
        (*work_)(static_cast<unsigned>(index));
      } catch (...) {
        share.failure = std::current_exception();
      }
      --unfinished_;
    }
    if (++index == shares_.size()) index = 0;
  }
}

}  // namespace warpsight::timing
