#include "logformat/store/budget.h"

#include <algorithm>

#include "logformat/store/format.h"

namespace warpsight::log {
namespace {

constexpr std::uint64_t longest_interval = std::uint64_t{1} << 48;
/// An empty log takes about this much, so a smaller share would save nothing worth the loss.
constexpr std::uint64_t smallest_share = 256 << 10;
constexpr std::uint64_t fewest_samples_at_interval = 4;

}  // namespace

void SizeBudget::spend_on_samples(std::uint64_t total_bytes, std::uint64_t last_bytes) {
  samples_ = total_bytes;
  bytes_at_interval_ += last_bytes;
  // Each interval lasts for a page, or for less where a page is a large part of the budget.
  const bool used_enough = ++samples_at_interval_ >= page_rows ||
                           (samples_at_interval_ >= fewest_samples_at_interval && bytes_at_interval_ >= bytes_ / 64);
  if (!used_enough || spent() < next_ || interval_ >= longest_interval) return;
  interval_ *= 2;
  next_ += (bytes_ - next_) / 2;
  samples_at_interval_ = bytes_at_interval_ = 0;
}

std::uint64_t SizeBudget::share(unsigned parts) const { return std::max(bytes_ / parts, smallest_share); }

bool SizeBudget::take(std::uint64_t& account, std::uint64_t bytes, unsigned parts) {
  if (account + bytes > share(spent() + bytes > bytes_ ? 4 * parts : parts)) return false;
  account += bytes;
  return true;
}

bool SizeBudget::launches_fit() const { return catalog_ + launch_counts_ <= share(spent() > bytes_ ? 8 : 2); }

}  // namespace warpsight::log
