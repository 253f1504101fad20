#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/base/archive.h"
#include "engine/base/units.h"
#include "engine/config/gpu_config.h"
#include "engine/isa/grid.h"
#include "engine/timing/cache_contents.h"
#include "engine/timing/warming.h"
#include "logformat/schema/records.h"
#include "logformat/schema/timebase.h"

namespace warpsight::timing {

struct IdealPlan;
class ManagedMemory;

/// Receives what the GPU counts, on any one of its host threads, before the call that ended the sample returns.
class SampleSink {
 public:
  /// Samples end at multiples of this, but an idle stretch is one sample. Asked again with each sample, for the next.
  virtual Cycles interval() const = 0;
  /// `blocks` are those that ended since the previous sample.
  virtual void record(const log::Sample& sample, std::span<const log::BlockRecord> blocks) = 0;
  /// Before the sample in which it lies.
  virtual void clock_changed(const log::ClockChange& /*change*/) {}

 protected:
  ~SampleSink() = default;
};

/// How a launch reaches the chip, which decides its latency.
struct LaunchRoute {
  bool from_device = false;
  bool follows_in_graph = false;  ///< It waits for another node of its graph.
  bool starts_early = false;      ///< The kernel that it follows has not ended.
};

struct KernelLaunch {
  KernelId id{};
  StreamId stream{};
  int priority = 0;  ///< Lower goes first, as in CUDA.
  LaunchRoute route;
  std::shared_ptr<isa::Grid> grid;
  std::string name;                        ///< For policies.
  std::shared_ptr<const IdealPlan> ideal;  ///< Null but in a what-if.
};

/// The caller's number for a copy.
enum CopyId : std::uint64_t {};

/// Only the time and the effect on L2: the caller moves the data.
struct Copy {
  /// A prefetch moves the pages of the managed memory at `destination`.
  enum class Direction : std::uint8_t { ToDevice, ToHost, WithinDevice, Fill, PrefetchToDevice, PrefetchToHost };
  /// What its end on the host is. The last is pageable memory that the program has never used.
  enum class HostMemory : std::uint8_t { Pinned, Pageable, Untouched };

  CopyId id{};
  StreamId stream{};
  Direction direction = Direction::ToDevice;
  DeviceAddress destination{};
  ByteCount bytes{};
  DeviceAddress source{};  ///< If it is on the GPU.
  HostMemory host = HostMemory::Pinned;
};

/// Where an allocation lies. Memory that the chip has not been told of is its own.
enum class Residence : std::uint8_t { Device, Host, Managed };

struct KernelEnd {
  KernelId id{};
  Moment first_block_cycle{};  ///< Before it lies the launch latency.
  Cycle active_cycles = 0;     ///< Of the SM that held its blocks for longest.
  ByteCount shared_carveout_bytes{};
};

/// What ended at Gpu::now().
struct Ended {
  std::vector<KernelEnd> kernels;
  std::vector<CopyId> copies;
  bool needs_attention = false;  ///< From isa::Environment.
};

struct KernelProgress {
  KernelEnd so_far;
  std::uint64_t blocks_done = 0;
  std::uint64_t blocks = 0;
};

struct MappedBuffer {
  BufferId id{};
  DeviceAddress address{};
  ByteCount bytes{};
};

struct GpuOptions {
  unsigned threads = 1;
  bool cold_caches = false;  ///< Empty all caches before a launch that finds no other kernel running.
  bool address_maps = true;
};

/// The timing model of one chip. It knows nothing of stream order: whatever it is given starts at once.
class Gpu {
 public:
  /// Throws InputError if the configuration names a policy that does not exist.
  Gpu(const config::GpuConfig& config, const GpuOptions& options, isa::Environment& environment);
  ~Gpu();

  const log::Schema& schema() const;
  void set_sink(SampleSink& sink);

  /// Throws InputError if an opcode has no execution unit. The caller has checked that a block fits
  /// (config/occupancy.h). Returns when its launch latency is over.
  Moment launch(KernelLaunch launch);
  void copy(const Copy& copy);
  /// For a program whose launches have ended, before it is destroyed.
  void forget(const isa::Program& program);

  /// Traffic to these addresses is credited to `id` from now on, in place of any buffer that overlapped them.
  void map_buffer(BufferId id, DeviceAddress address, ByteCount bytes);
  /// No other allocation is there.
  void allocate(Residence residence, BufferId id, DeviceAddress address, ByteCount bytes);
  void free(DeviceAddress address);
  ManagedMemory& managed();

  // For launches that are not timed. These take no time and count nothing.

  /// Oldest first.
  void warm_lines(std::span<const LineUse> uses);
  void warm_code(const CodeUse& use);
  /// Their page tables count as walked.
  void warm_pages(DeviceAddress address, ByteCount bytes);
  /// The ranges that copies have written and that L2 has yet to be told of, oldest first. That is then up to the
  /// caller.
  std::vector<std::pair<Address, Bytes>> take_copied();
  /// The L2 partition that each of a launch's first blocks would run in, on an empty chip.
  std::vector<std::uint8_t> first_partitions(std::uint64_t blocks, bool in_clusters) const;

  /// Advances until something ends or needs attention, or to `limit`. Where it stops changes no result.
  /// With nothing in flight, it returns at once if `limit` is `end_of_time`.
  Ended run(Moment limit);

  /// Ends the current sample here, if any time has passed in it. Call it last of all, and on a pause.
  void flush_sample();

  /// Samples also get every instruction that issues from `from` to before `to`, with its memory requests.
  void set_detail(Moment from, Moment to);
  /// Each resident warp, and the fill of the queues.
  log::Snapshot snapshot() const;

  Moment now() const;
  /// The same in cycles of the full clock, which is a measure of time: see logformat/schema/timebase.h.
  double steady_now() const;
  /// For an estimated launch: until then, a cycle lasts so many steady ones.
  void slow_clock(double slowness, Moment until);
  /// For a run that is replayed, on a chip that has nothing to do.
  void replay_time(Moment now, double steady_now);
  std::uint64_t warp_instructions() const;
  std::vector<KernelProgress> progress() const;

  /// Whether no launch, copy or request is under way, so that `serialize` may be called.
  bool at_rest() const;
  /// Throws InputError, which names it, if a policy or an observer cannot be saved.
  void require_serializable() const;
  /// Only a chip that has run nothing, and has the same configuration and plug-ins, can load it.
  void serialize(Archive& archive);

  CacheContents cache_contents() const;
  /// In place of what the caches hold, as far as it fits.
  void fill_caches(const CacheContents& contents);
  /// What `map_buffer` has left in these addresses, in whole lines.
  std::vector<MappedBuffer> buffers_in(DeviceAddress address, ByteCount bytes) const;

 private:
  class Chip;
  std::unique_ptr<Chip> chip_;
};

}  // namespace warpsight::timing
