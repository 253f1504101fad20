#pragma once

#include <functional>

#include "engine/timing/component.h"
#include "engine/timing/paging/driver.h"
#include "engine/timing/translation/page_tables.h"

namespace warpsight::timing {

/// What lies between L2 and the host: the shared TLB with its walkers, the copy engines and the link, and beyond that
/// the driver of managed memory. It has no work within a window. Its requests move at the edges, and what takes long,
/// such as a copy in bulk or a batch of faults, ends in an *event*, at which the chip stops.
class Hub final : public Component {
 public:
  using SmEnd = Translator::Endpoint;
  struct Surroundings {
    Tally& tally;
    const SmClock& clock;
    const Cycle& now;
    Cycles window;
    GpuOptions options;
    std::vector<SmEnd> sms;
    std::vector<SlicePorts::Endpoint> slices;
    std::function<void(StreamId)> collect;  ///< Moves what has been counted for no launch into the sample.
  };
  /// What an event has ended.
  struct Ends {
    std::vector<Copy> copies;
    std::vector<AddressRange> written_in_bulk;  ///< L2 has yet to be told.
  };

  Hub(const ChipWiring& chip, Surroundings around);

  void allocate(Residence residence, BufferId id, Address address, Bytes bytes);
  void free(Address address);
  ManagedMemory& managed() { return managed_; }

  void copy(const Copy& copy);
  /// Whether the chip has a timed launch.
  void set_beside_kernels(bool beside);
  Cycle next_event() const { return clock_.cycle_of(std::min(engines_.next_event(), driver_.next_event())); }
  Ends take_event();
  /// Brings the counts of copies and the address maps up to the end of a sample.
  void end_sample(Cycle end, std::vector<log::AddressFrame>& frames);

  /// The shared TLB holds the entries for this memory from now on, at no cost.
  void warm(AddressRange range);
  void list_contents(CacheContents& contents) const;
  void fill(const CacheContents& contents);

  Cycle next_activity() const override { return moves_requests() ? 0 : never; }
  void finish_edge(Cycle edge) override;
  void add_remains(KernelSlot slot, Remains& remains) const override;
  void describe(log::Snapshot& snapshot) const override;
  bool at_rest() const override { return !moves_requests() && engines_.at_rest() && driver_.at_rest(); }
  void serialize(Archive& archive) override;

 private:
  bool moves_requests() const {
    return !slices_.at_rest() || !link_.at_rest() || engines_.moves_lines() || shared_tlb_.walkers().walks() != 0;
  }
  void take_from_slices(Cycle edge);
  void take_messages(Cycle edge);
  void wake(const SmEnd& sm) const { *sm.wake = std::min(*sm.wake, sm.translator->next_event()); }
  void shoot_down(AddressRange range);
  void forget_shortcuts();
  void end_job(const CopyEngines::Job& job, Ends& ends);

  const config::GpuConfig& config_;
  const Surroundings around_;
  const HostClock clock_;
  SlicePorts slices_;
  const HubWiring wiring_;
  const PageSizes sizes_;
  MemoryMap memory_;
  SharedTlb shared_tlb_;
  HostLink link_;
  CopyEngines engines_;
  ManagedMemory managed_;
  PagingDriver driver_;
  PageTables tables_;
  std::vector<Translator::Message> messages_;
};

}  // namespace warpsight::timing
