// Replacement that predicts a line's reuse from the address of the load that brought it, after the signature-based hit
// predictor (SHiP) of Wu and others (MICRO 2011).
//
//   warpsight run --plugin signature.cpp --set l2.replacement=signature ./app
//
// A table of small counters, indexed by a hash of the code address, learns which instructions' lines get hit. Lines of
// the others are the first to go, so a scan through a large array no longer pushes out data that is used again.

#include <algorithm>
#include <vector>

#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

class Signature final : public Replacement, public CacheWatcher {
 public:
  explicit Signature(PolicyContext& context)
      : cache_(context.cache()),
        launches_(context.launches),
        confidence_(static_cast<std::size_t>(context.setting({"entries", "Counters in the table", 1024, 1, 1 << 20})),
                    1),
        lines_(cache_.most_lines()),
        predicted_dead_(context.metrics, "predicted_dead", "lines", "Lines that were inserted as the first to go",
                        {by_instruction}),
        tally_(context.tally) {}

  void inserted(Line& line, const CacheAccess& access) override {
    const std::uint32_t signature =
        scatter(launches_.code_address(access.origin), static_cast<std::uint32_t>(confidence_.size()));
    lines_[cache_.index()] = {.signature = signature};
    // A few lines are kept whatever the prediction, so that it can change.
    const bool dead = access.streaming || (confidence_[signature] == 0 && ++dead_lines_ % trial_interval != 0);
    line.rank = dead ? distant : distant - 1;
    if (dead) tally_.add(predicted_dead_, access.origin);
  }

  void hit(Line& line, const CacheAccess& access) override {
    // Asking for another sector of a line is no reuse.
    if ((access.sectors & (line.valid | line.dirty)) == 0) return;
    line.rank = 0;
    History& history = lines_[cache_.index()];
    history.reused = true;
    confidence_[history.signature] = std::min(confidence_[history.signature] + 1, most_confidence);
  }

  void evicted(const Line& /*line*/) override {
    const History& history = lines_[cache_.index()];
    if (!history.reused && confidence_[history.signature] > 0) --confidence_[history.signature];
  }

  /// A line's rank says how far off its next use is thought to be. When none is distant, all grow older.
  Line* victim(std::span<Line> set) override {
    Line* farthest = nullptr;
    for (Line& line : set) {
      if (line.pending == 0 && (farthest == nullptr || line.rank > farthest->rank)) farthest = &line;
    }
    const std::uint32_t ageing = farthest == nullptr ? 0 : distant - farthest->rank;
    for (Line& line : set) line.rank = std::min(line.rank + ageing, distant);
    return farthest;
  }

  void serialize(Archive& archive) override { archive(confidence_, lines_, dead_lines_); }

 private:
  static constexpr std::uint32_t distant = 3;
  static constexpr unsigned most_confidence = 7, trial_interval = 32;

  struct History {
    std::uint32_t signature = 0;
    bool reused = false;
  };

  const CacheView& cache_;
  const Launches& launches_;
  std::vector<unsigned> confidence_;
  std::vector<History> lines_;
  unsigned dead_lines_ = 0;
  Counter predicted_dead_;
  Tally& tally_;
};

const Registration<Replacement, Signature> signature{"signature",
                                                     "Evicts first the lines of loads whose lines are seldom hit"};

}  // namespace
}  // namespace warpsight::timing
