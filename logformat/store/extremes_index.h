#pragma once

#include <functional>
#include <list>
#include <unordered_map>

#include "logformat/store/page_cache.h"

namespace warpsight::log {

/// How one sample's counts of a query's terms give the value whose extremes are sought.
struct SampleRate {
  /// If it is not 0, the value is each term's count for each cycle times this, and `evaluate` is not called.
  double factor = 1;
  std::function<double(CountsView counts, double cycles, double slowness)> evaluate;
};

/// Reads ExtremesQuery::formula, which is only text to the store.
using RateMaker = SampleRate (*)(const ExtremesQuery& query, const Layout& layout, const ChipInfo& chip);

/// Finds the extremes that a log cannot store, since a user may ask for any formula. It reads each sample once, and
/// remembers what it found for each summary row, so that another zoom of the same track costs by its pixels again.
class ExtremesIndex {
 public:
  /// Single samples that a query names are read through `pages`.
  ExtremesIndex(FileReader& file, PageCache& pages, RateMaker make_rate);

  std::vector<Extremes> find(const ExtremesQuery& query);
  void forget_tail() { passing_.forget_tail(); }

 private:
  class Search;

  /// What is known of one track, by level and row.
  struct Memory {
    ExtremesQuery track;  ///< With no bins.
    std::unordered_map<std::uint64_t, std::vector<Extremes>> rows;
  };

  Memory& recall(const ExtremesQuery& query);
  void trim();

  FileReader& file_;
  PageCache& pages_;
  RateMaker make_rate_;
  PageCache passing_;         ///< For samples that are read once, and must not push the others out.
  std::list<Memory> tracks_;  ///< The last used first.
};

}  // namespace warpsight::log
