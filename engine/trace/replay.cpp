#include "engine/trace/replay.h"

#include <algorithm>
#include <utility>

#include "engine/trace/body.h"
#include "engine/trace/tracez.h"

namespace warpsight::trace {

Replay::Replay(std::string path, const config::GpuConfig& gpu) : path_(std::move(path)), gpu_(gpu) {
  if (is_tracez(path_)) {
    header_ = read_tracez_header(path_, gpu_);
  } else {
    LineReader lines{path_};
    header_ = read_header(lines, gpu_);
  }
}

const OrderedCode* Replay::load(TracedCode& code, const KeepReading& keep_reading) {
  Recorder recorder{header_, gpu_, code, recording_, keep_reading};
  try {
    if (is_tracez(path_)) {
      read_tracez_body(path_, recorder);
    } else {
      LineReader lines{path_};
      header_ = read_header(lines, gpu_);
      read_body(lines, recorder);
    }
  } catch (const Recorder::Stopped&) {
    return nullptr;
  }
  header_.shape.cluster = recording_.cluster;
  sms_.resize(gpu_.sm.count);
  return layout_ = &code.layout(header_.architecture);
}

/// The file goes through the grid row by row, and the chip cluster by cluster.
std::uint64_t Replay::place_in_file(std::uint64_t index) const {
  const Dim3 grid = shape().grid, size = shape().cluster;
  std::uint64_t cluster = index / size.volume(), rank = index % size.volume();
  const auto along = [&](std::uint32_t in_grid, std::uint32_t in_cluster) {
    const std::uint32_t clusters = in_grid / in_cluster;
    return std::exchange(cluster, cluster / clusters) % clusters * in_cluster +
           std::exchange(rank, rank / in_cluster) % in_cluster;
  };
  const std::uint64_t x = along(grid.x, size.x), y = along(grid.y, size.y), z = along(grid.z, size.z);
  return (z * grid.y + y) * grid.x + x;
}

isa::Block& Replay::start_block(std::uint64_t index, unsigned sm) {
  std::vector<Extent> warps(shape().warps_per_block());
  if (const std::uint64_t place = place_in_file(index); place < recording_.blocks)
    recording_.warps.read(place * warps.size() * sizeof(Extent), std::as_writable_bytes(std::span{warps}));
  const std::uint64_t size = shape().cluster.volume();
  return *sms_[sm].started.emplace_back(
      std::make_unique<ReplayedBlock>(recording_.steps, warps, layout_->index_of,
                                      ReplayedBlock::Place{index / size, static_cast<unsigned>(index % size), sm}));
}

void Replay::end_block(isa::Block& block) {
  const ReplayedBlock::Place& place = static_cast<ReplayedBlock&>(block).place;
  sms_[place.sm].ended.push_back(place.cluster);
}

std::span<const isa::Wakeup> Replay::at_edge() {
  const std::uint64_t size = shape().cluster.volume();
  wakeups_.clear();
  for (OnSm& sm : sms_) {
    for (std::unique_ptr<ReplayedBlock>& block : sm.started) {
      Cluster& cluster = clusters_[block->place.cluster];
      cluster.blocks.push_back(std::move(block));
    }
    sm.started.clear();
    for (const std::uint64_t cluster : sm.ended) {
      if (++clusters_[cluster].ended == size) clusters_.erase(cluster);
    }
    sm.ended.clear();
  }
  // Only what version 6 adds can wait for another block, or in vain.
  if (header_.version < 6) return {};
  for (auto& [number, cluster] : clusters_) {
    if (cluster.blocks.size() < size) continue;
    pass_signals(cluster);
    end_hopeless_waits(cluster);
  }
  return wakeups_;
}

bool Replay::wake(ReplayedBlock& block, isa::WarpMask warps, bool by_transfer) {
  if (warps != 0) wakeups_.push_back({block.place.sm, &block, warps, by_transfer});
  return warps != 0;
}

void Replay::pass_signals(Cluster& cluster) {
  for (const auto& sender : cluster.blocks) {
    for (const MbarrierUse& use : std::exchange(sender->sent, {})) {
      for (const auto& block : cluster.blocks) {
        if (block->place.rank == use.rank) wake(*block, block->update(use), use.bytes < 0);
      }
    }
  }
  if (std::ranges::none_of(cluster.blocks, &ReplayedBlock::awaits_cluster)) return;
  std::uint64_t passed = never;
  for (const auto& block : cluster.blocks) passed = std::min(passed, block->cluster_arrivals());
  for (const auto& block : cluster.blocks) wake(*block, block->pass_cluster_barriers(passed));
}

/// The recorded run ended, so a wait that cannot end is for something that the trace leaves out. That is more likely at
/// an mbarrier than at a barrier.
void Replay::end_hopeless_waits(Cluster& cluster) {
  if (!std::ranges::all_of(cluster.blocks, &ReplayedBlock::is_still)) return;
  for (const auto give_up : {&ReplayedBlock::give_up_mbarriers, &ReplayedBlock::give_up_barriers}) {
    bool any = false;
    for (const auto& block : cluster.blocks) any |= wake(*block, (*block.*give_up)());
    if (!any) continue;
    if (on_given_up) std::exchange(on_given_up, {})();
    return;
  }
}

}  // namespace warpsight::trace
