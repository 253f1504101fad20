#pragma once

#include <cstdint>
#include <string_view>

namespace warpsight::log {

/// How each message about what a log leaves out begins.
inline constexpr std::string_view budget_is_spent = "--log-budget: ";

/// Shares a log's size out. It is told sizes that depend on the run alone, and not on when commits happen, so that two
/// runs leave out the same.
class SizeBudget {
 public:
  SizeBudget(std::uint64_t interval, std::uint64_t bytes) : interval_(interval), bytes_(bytes), next_(bytes / 2) {}

  /// It doubles each time half of the remaining budget is spent.
  std::uint64_t interval() const { return interval_; }

  /// After each sample, with what all samples take so far. Past the budget, every few samples span twice the time of
  /// those before, so the log still grows, but only with the logarithm of the run's length.
  void spend_on_samples(std::uint64_t total_bytes, std::uint64_t last_bytes);

  /// These spend the bytes, unless they are more than their kind's share.
  bool take_for_blocks(std::uint64_t bytes) { return take(blocks_, bytes, 4); }
  bool take_for_detail(std::uint64_t bytes) { return take(detail_, bytes, 2); }

  /// Address maps and pipelines keep to allowances of their own.
  void spend_on_views(std::uint64_t bytes) { views_ += bytes; }

  /// A launch, a copy or a buffer is in the catalog whatever it costs.
  void spend_on_catalog(std::uint64_t bytes) { catalog_ += bytes; }
  /// What it costs to keep a launch's counts apart. This is a part of the samples' total.
  void note_launch_counts(std::uint64_t bytes) { launch_counts_ += bytes; }
  bool launches_fit() const;

  template <class Coder>
  friend void wire_fields(Coder& coder, SizeBudget& it) {
    coder(it.interval_, it.bytes_, it.next_, it.samples_, it.blocks_, it.detail_, it.catalog_, it.launch_counts_,
          it.views_, it.samples_at_interval_, it.bytes_at_interval_);
  }

 private:
  std::uint64_t spent() const { return samples_ + blocks_ + detail_ + catalog_ + views_; }
  std::uint64_t share(unsigned parts) const;
  bool take(std::uint64_t& account, std::uint64_t bytes, unsigned parts);

  std::uint64_t interval_, bytes_, next_;
  std::uint64_t samples_ = 0, blocks_ = 0, detail_ = 0, catalog_ = 0, launch_counts_ = 0, views_ = 0;
  std::uint64_t samples_at_interval_ = 0, bytes_at_interval_ = 0;
};

}  // namespace warpsight::log
