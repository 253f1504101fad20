#pragma once

#include <memory>
#include <unordered_map>

#include "engine/check/history/shared_history.h"
#include "engine/check/launch_check.h"

namespace warpsight::check {

/// The accesses to global memory that a later one may yet race with, and what was released at its flags.
class GlobalHistory {
 public:
  /// Whose Actor::cluster a number is.
  struct Cluster {
    const LaunchCheck* launch = nullptr;
    u64 index = 0;
  };

  /// Gives a starting cluster its number.
  u32 add_cluster(LaunchCheck& launch, u64 index);
  const Cluster& cluster(u32 number) const { return clusters_[number - first_cluster_]; }

  /// Adds to `conflicts`.
  void add(const Present& present, const LaunchCheck& launch, std::vector<Conflict>& conflicts);
  /// For a copy, a fill or a free: adds one conflict for each instruction of a launch that `work` does not follow.
  void compare(Span span, Verb verb, const Work& work, std::vector<Conflict>& conflicts);
  /// The memory has a new life.
  void forget(Span span);
  /// No launch may be running.
  void clear();

  Knowledge& flag(Address address) { return flags_[address]; }
  const Knowledge* find_flag(Address address) const;

 private:
  static constexpr u32 page_lines = 128;
  using Page = std::array<Line, page_lines>;

  Line& line_at(u64 line);
  template <class Visit>
  void each_entry(Span span, Visit visit);

  std::vector<Page*> table_;  ///< From the device's first address on.
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<std::size_t> used_;  ///< The places in `table_` of the first of `pages_`.
  Entries entries_;
  std::vector<Piece> pieces_;
  u32 first_cluster_ = 1;
  std::vector<Cluster> clusters_;
  std::vector<std::shared_ptr<const LaunchCheck>> launches_;
  std::unordered_map<Address, Knowledge> flags_;
};

}  // namespace warpsight::check
