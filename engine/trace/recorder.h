#pragma once

#include <functional>
#include <set>

#include "engine/trace/code.h"
#include "engine/trace/recording.h"

namespace warpsight::trace {

/// Asked now and then while a large file is read.
using KeepReading = std::function<bool()>;

/// Which blocks a file has had. It stays small as long as they come in order, as the tracer writes them.
class SeenBlocks {
 public:
  /// False if it was there already.
  bool add(std::uint64_t block) {
    if (block < in_order_ || !others_.insert(block).second) return false;
    while (others_.erase(in_order_) != 0) ++in_order_;
    return true;
  }

  std::uint64_t next_in_order() const { return in_order_; }
  std::uint64_t count() const { return in_order_ + others_.size(); }

 private:
  std::uint64_t in_order_ = 0;
  std::set<std::uint64_t> others_;
};

/// Turns the blocks, warps and instructions of a kernel file of either form into a Recording. Throws InputError, and
/// Stopped if `keep_reading` says so.
class Recorder {
 public:
  struct Stopped {};

  Recorder(const Header& header, const config::GpuConfig& gpu, TracedCode& code, Recording& recording,
           const KeepReading& keep_reading)
      : header_(header), gpu_(gpu), code_(code), recording_(recording), keep_reading_(keep_reading) {}

  const Header& header() const { return header_; }

  void start_block(Dim3 place, const Location& where);
  /// The block's place in its cluster. The largest tells the clusters' size, which the header leaves out.
  void place_in_cluster(Dim3 place, const Location& where);
  void start_warp(std::uint64_t number, const Location& where);
  void add_instruction(Fields fields);
  void end_block(const Location& where);
  void finish(const Location& where);

 private:
  /// What is carried from one instruction of a warp to the next.
  struct WarpState {
    std::size_t number = 0;
    TracedCode::Entry* entry = nullptr;
    StepHead head;
    LaneMask at_barrier = 0;
    bool in_spin_loop = false;
    isa::Group committed = isa::Group::AsyncCopy;
  };

  void add_step(Fields& fields, LaneMask lanes);
  /// The paths of a diverged warp reach a barrier one by one, and the warp counts once.
  bool is_first_path(LaneMask lanes);

  const Header& header_;
  const config::GpuConfig& gpu_;
  TracedCode& code_;
  Recording& recording_;
  const KeepReading& keep_reading_;
  SeenBlocks blocks_;
  bool in_order_ = true;
  std::vector<Extent> warps_;
  std::vector<bool> seen_warps_;
  WarpState warp_;
  std::uint64_t instructions_ = 0;
  isa::Access access_;
};

}  // namespace warpsight::trace
