#pragma once

#include <array>
#include <memory>
#include <vector>

#include "engine/timing/network/request.h"
#include "engine/timing/policy.h"

namespace warpsight::timing {

class Tlb;
struct PageTables;

/// Names what one entry of a TLB covers: see PageSizes.
using TlbKey = LineNumber;

struct TlbMetrics : MetricGroup {
  TlbMetrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "tlb") {}
  Counter lookups{*this, "lookups", "requests", "Requests to L2 whose addresses the SM's TLB was asked for"};
  Counter misses{*this,
                 "misses",
                 "entries",
                 "Entries that the SM's TLB asked of the shared one; further requests for one on its way do not count",
                 {by_both}};
  Counter wait_cycles{
      *this, "wait_cycles", "cycles", "Time that requests waited for entries, counted as they leave", {by_instruction}};
  Ratio miss_rate{*this,          "miss_rate",     "share",    "Lookups that missed in the SM's TLB",
                  {"tlb.misses"}, {"tlb.lookups"}, {.peak = 1}};
  Ratio mean_wait{
      *this, "mean_wait", "cycles", "For which a request waits for translation", {"tlb.wait_cycles"}, {"tlb.lookups"}};
};

/// An SM's TLB, with the requests that wait for an entry or for a page of managed memory. Within a window it only
/// reads the PageTables, and leaves Messages for the edge.
class Translator {
 public:
  struct Message {
    enum class Kind : std::uint8_t {
      SharedHit,   ///< The subject is a key, as for the next.
      SharedMiss,  ///< It waits for an answer.
      ReadFault,   ///< The subject is a line of managed memory, as for the rest.
      WriteFault,
      Use,
      IdealUse,  ///< Of a block that is not there, by a launch to which all memory is.
    };

    Cycle cycle;
    std::uint64_t subject;
    Origin origin;
    Kind kind;
  };

  struct Endpoint {
    Translator* translator;
    Cycle* wake;  ///< When the chip next runs its SM.
  };

  struct Released {
    SentRequest* request;
    Cycle since, ready;
  };

  /// `wake` is lowered to `next_event`.
  Translator(const config::GpuConfig& config, PolicyMaker& policies, const TlbMetrics& metrics, unsigned sm,
             Tally& tally, Cycle& wake);
  ~Translator();
  void connect(PageTables& tables);

  /// The quick way, for a request that may leave at once. If it returns false, `admit` the request.
  [[gnu::always_inline]] bool passes(const Request& request, Cycle now) {
    if (in_line_) [[unlikely]] {
      return false;
    }
    const Shortcut& shortcut = shortcuts_[(request.line >> shortcut_bits_) % shortcuts_.size()];
    if (request.line - shortcut.first >= shortcut.count || request.kind == Request::Kind::Instruction) [[unlikely]] {
      return !is_translated(request);
    }
    tally_.add(metrics_.lookups, request.origin.kernel);
    if (shortcut.way != last_way_) note_hit(shortcut.way, request.origin, now);
    return true;
  }
  void admit(SentRequest& request, Cycle now);

  Cycle next_event() const { return next_; }
  void step(Cycle now);
  /// Whether an instruction that sends further requests has to wait.
  bool holds_up() const { return in_line_ || unasked_ != 0; }

  // For the edge of a window. The first two may bring `next_event` forward.
  void answer(TlbKey key, Cycle ready, Cycle now);
  /// The requests that have faulted try again.
  void replay(Cycle now);
  void shoot_down(TlbKey first, TlbKey count);
  /// For when memory has changed its kind.
  void forget_shortcuts() { shortcuts_ = {}; }

  std::size_t misses_under_way() const { return misses_.size(); }
  std::size_t faults_under_way() const { return raised_.size(); }
  void serialize(Archive& archive);

  std::vector<Released> released;  ///< The caller of `admit` and `step` sends these, in order.
  std::vector<Message> messages;

 private:
  static constexpr std::uint32_t no_way = ~0U;

  /// Lines of the GPU's own memory that an entry covers. It changes no result.
  struct Shortcut {
    LineNumber first = 0;
    std::uint32_t count = 0, way = no_way;
  };
  struct Waiter {
    SentRequest* request;
    TlbKey key;
    Cycle since, ready = never;
    bool asked = true;    ///< If not, it lacks an MSHR.
    bool faults = false;  ///< Once it has its entry.
  };
  struct Miss {
    TlbKey key;
    Cycle ready;
  };
  struct Use {
    std::uint64_t block = ~std::uint64_t{0};
    Cycle cycle = 0;
  };

  /// Code and local memory lie in a few pages that every launch has at hand.
  static bool is_translated(const Request& request) {
    return request.line < first_local_line && request.kind != Request::Kind::Instruction;
  }

  void note_hit(std::uint32_t way, const Origin& origin, Cycle now);
  void locate(Waiter& waiter);
  void locate_managed(Waiter& waiter);
  void look_up(Waiter& waiter, Cycle now);
  void end_misses(Cycle now);
  void let_go(const Waiter& waiter, Cycle now);
  void fault(SentRequest& request, Cycle now);
  void tell(Message::Kind kind, std::uint64_t subject, const Origin& origin, Cycle now);
  void find_next_event(Cycle now);

  bool in_line_ = false;  ///< No request may pass those that wait.
  unsigned shortcut_bits_ = 0;
  std::uint32_t last_way_ = no_way;  ///< The replacement policy hears of a run of hits in one entry once.
  std::uint32_t unasked_ = 0;
  Cycle next_ = never;
  const TlbMetrics& metrics_;
  Tally& tally_;
  std::array<Shortcut, 16> shortcuts_;

  const config::GpuConfig& config_;
  Cycle& wake_;
  PageTables* tables_ = nullptr;
  std::unique_ptr<Tlb> tlb_;
  Cycles lead_;  ///< By so much, requests that leave in order line up in L1's miss queue before their entry comes.
  std::vector<Waiter> waiters_;
  std::vector<Miss> misses_;
  std::vector<SentRequest*> faulted_;
  std::vector<std::uint64_t> raised_;  ///< Pages, doubled, plus 1 for a write.
  Cycle replay_ = never;
  std::array<Use, 8> uses_;
};

}  // namespace warpsight::timing
