#pragma once

#include <unordered_map>

#include "engine/check/device_check.h"
#include "engine/check/values/bit_rules.h"

namespace warpsight::check {

/// Follows undefined values through one block's registers and memory: those of memory that nothing has written, and
/// those that a shuffle takes from an absent lane.
///
/// Tuned kernels compute on such values and then throw the results away, so arithmetic only marks a value as *used*. A
/// report comes when it decides an address or a branch, or when a used one reaches global memory. A warp is followed
/// operation by operation only while a register of its holds one.
class UndefinedValues {
 public:
  explicit UndefinedValues(DeviceCheck& device) : device_(device) {}

  void start(exec::ObservedBlock& block, const LaunchCheck& launch, const BlockOrder& order);
  bool is_shared_defined() const { return shared_.empty(); }

  // undefined_memory.cpp
  /// `owner` has the shared memory that it goes to, if any.
  void access(const WarpAccess& access, const Use& use, UndefinedValues* owner);

  // undefined_values.cpp
  void shuffle(const exec::Shuffle& shuffle);
  void operation(unsigned warp, u32 instruction, unsigned index, LaneMask path);

 private:
  /// A load or shuffle of one warp that has given undefined values.
  struct Source {
    u32 instruction = 0;
    unsigned warp = 0;
    Space space = Space::None;  ///< None for a shuffle.
    LaneMask lanes = 0;
    std::array<Address, warp_size> from{};  ///< The latest address or lane that each of `lanes` read.
  };
  struct Trace {
    u32 source = absent;  ///< In `sources_`.
    u32 use = absent;     ///< The first instruction that used it.
    LaneMask lanes = 0;   ///< Those with any undefined bit.
    LaneMask used = 0;

    /// Takes in the lanes `among` of another, and its history if that tells more.
    void add(const Trace& other, LaneMask among);
  };
  struct Shadow : Trace {
    std::array<u32, warp_size> bits;  ///< Only those of `lanes` count.
  };
  struct LocalWord : Trace {
    std::array<LaneMask, 4> bytes{all_lanes, all_lanes, all_lanes, all_lanes};
  };
  struct Warp {
    bool is_followed = false;
    u32 undefined_slots = 0;
    std::vector<Shadow> slots;
    std::vector<LocalWord> local;
    std::vector<std::pair<u32, u32>> products;  ///< By row: the batch and the instruction that are adding to it.
  };
  /// What each lane of an access moves: a bit for each undefined byte.
  struct Cargo : Trace {
    std::array<u16, warp_size> bytes{};
  };
  /// Where the lanes of a copy read undefined bytes.
  struct CopySource {
    u32 instruction = absent;
    LaneMask lanes = 0;
    const UndefinedBytes* memory = nullptr;
    std::array<Span, warp_size> spans;
    Bytes undefined_bytes = 0;  ///< Of a tensor's runs that are wholly so.
  };
  enum class Sink : u8 { Address, Branch, Store, Atomic };

  // undefined_values.cpp
  Warp& follow(unsigned warp);
  void stop_if_defined(unsigned warp);
  u32 source_for(unsigned warp, u32 instruction, Space space);
  Trace trace_of(const Warp& warp, const lower::Value& value, LaneMask lanes) const;
  u64 undefined_bits(const Warp& warp, const lower::Value& value, unsigned lane, u32 first_row = 0) const;
  Bits bits_of_source(unsigned warp, const lower::Value& value, unsigned lane) const;
  /// `bits` has what is undefined in each of `lanes`; null if nothing is.
  void assign(Warp& warp, u32 slot, LaneMask lanes, const u32* bits, const Trace& trace);
  void define(Warp& warp, const lower::Value& value, LaneMask lanes);
  void check_sinks(unsigned warp, u32 instruction, const lower::Operation& operation, LaneMask lanes);
  void move_parts(Warp& warp, const lower::Operation& operation, LaneMask lanes, const Trace& trace);
  void compute(unsigned warp, u32 instruction, const lower::Operation& operation, LaneMask lanes, Trace trace);
  void exchange(Warp& warp, u32 instruction, const lower::Operation& operation, LaneMask lanes, Trace trace);
  void check_products(unsigned warp, u32 instruction, const lower::Operation& operation, LaneMask lanes);
  void report(unsigned warp, u32 instruction, Sink sink, const Trace& trace);

  // undefined_memory.cpp
  void load(const WarpAccess& access, const lower::Operation& operation, UndefinedValues* owner);
  void store(const WarpAccess& access, const lower::Operation& operation, UndefinedValues* owner);
  void update(const WarpAccess& access, const lower::Operation& operation, UndefinedValues* owner);
  void copy(const WarpAccess& access, const lower::Operation& operation, UndefinedValues* owner);
  void read_tiles(const WarpAccess& access);
  Cargo fetch(const WarpAccess& access, UndefinedValues* owner);
  Cargo fetch_local(const WarpAccess& access);
  void put(const WarpAccess& access, const Cargo& cargo, UndefinedValues* owner);
  void put_local(const WarpAccess& access, const Cargo& cargo);
  void note_source(const WarpAccess& access, Trace& trace);
  UndefinedBytes& memory_of(UndefinedValues* owner) { return owner != nullptr ? owner->shared_ : device_.undefined; }

  DeviceCheck& device_;
  exec::ObservedBlock* block_ = nullptr;
  const LaunchCheck* launch_ = nullptr;
  const lower::Program* program_ = nullptr;
  const BlockOrder* order_ = nullptr;
  bool checks_products_ = false;
  std::vector<Warp> warps_;
  bool has_used_warps_ = false;
  std::vector<Source> sources_;
  std::unordered_map<u64, u32> source_numbers_;
  UndefinedBytes shared_;
  std::unordered_map<Address, Trace> shared_traces_;  ///< By word, for what registers have put there.
  CopySource copy_source_;
};

}  // namespace warpsight::check
