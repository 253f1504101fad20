#pragma once

#include <memory>
#include <vector>

#include "engine/timing/component.h"
#include "engine/timing/network/crossbar.h"
#include "engine/timing/sm/sm.h"

namespace warpsight::timing {

/// All the SMs. Each is a part.
class SmArray final : public Component {
 public:
  explicit SmArray(const ChipWiring& chip);

  std::vector<Crossbar::Endpoint> endpoints();
  std::vector<Translator::Endpoint> translators();
  void send(unsigned sm, const BlockStart& start);
  void wake(const isa::Wakeup& wakeup, Cycle now);
  /// The blocks that ended in the last window, in order of their ends. The caller clears the list.
  std::vector<BlockEnd>& ended_blocks() { return outputs_.front().block_ends; }

  /// Whether a tensor core has been given work that lowers the clock, since the last call.
  bool take_multiplied();
  std::size_t count_busy(Cycle until) const;
  /// Of the SM that has held the launch's blocks for longest.
  Cycle active_cycles(KernelSlot slot, Cycle now) const;
  std::uint64_t issued() const;

  void warm_code(const CodeUse& use);
  void warm_constants(const LineUse& use);

  void record_detail(Cycle from, Cycle to);
  void move_detail_to(log::Detail& detail);
  /// In place of what `spans` held.
  void take_pipelines(std::vector<log::PipelineSpan>& spans);

  void list_contents(CacheContents& contents) const;
  void fill(const CacheContents& contents);

  Cycle next_activity() const override;
  unsigned parts() const override { return static_cast<unsigned>(sms_.size()); }
  void list_due(const Stretch& stretch, unsigned first, unsigned end, std::vector<unsigned>& due) const override;
  void run(const Stretch& stretch, std::span<const unsigned> due, unsigned thread) override;
  void finish_edge(Cycle edge) override;
  void admit(KernelSlot slot) override;
  void add_remains(KernelSlot slot, Remains& remains) const override;
  void clear_caches(Cycle now) override;
  void settle(Cycle now) override;
  void describe(log::Snapshot& snapshot) const override;
  bool at_rest() const override;
  void serialize(Archive& archive) override;

 private:
  /// What the SMs that one host thread ran have for the edge.
  struct alignas(64) ThreadOutput {
    std::vector<BlockEnd> block_ends;
    std::vector<SmTransfer> transfers;
    bool has_multiplied = false;
  };

  void carry_transfers(Cycle edge);

  const ChipWiring chip_;
  const SmMetrics metrics_;
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<Sampler::UnitId> units_;
  std::vector<Cycle> next_events_;  ///< Side by side, so that passing over idle SMs costs next to nothing.
  std::vector<ThreadOutput> outputs_;
  SmNetwork network_;
  bool records_detail_ = false;
};

}  // namespace warpsight::timing
