#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/archive.h"
#include "engine/exec/device_memory.h"
#include "engine/exec/fault.h"
#include "engine/exec/report.h"
#include "engine/exec/runtime/heap.h"
#include "engine/exec/texture.h"
#include "engine/isa/grid.h"

namespace warpsight::lower {
struct Program;
}

namespace warpsight::exec {

struct PtxText {
  std::string name;  ///< What errors and lower::Program::files call it.
  std::string text;
  std::string options;  ///< The real assembler's command line.
  /// A compiler made it, and nobody has it as a file. If it is large, each kernel is then parsed only when it is asked
  /// for, and becomes a text of its own.
  bool is_compiled_in = false;
  std::string kernel;  ///< If it is such a kernel's text. Those come last.
};

/// Throws InputError if a text does not parse or, if they are `complete`, if they use a name that none defines.
void check_texts(std::span<const PtxText> texts, bool complete);

struct Variable {
  Address address = 0;
  Bytes bytes = 0;
  bool managed = false;
};

/// Where a module lies.
struct ModuleLayout {
  Address functions = 0;
  std::map<std::string, Address> variables;
};

class ExecObserver;
class Module;
struct Tracking;

/// A kernel's code, lowered and decoded so that it can be launched. It lives as long as its module.
class CompiledKernel {
 public:
  virtual const lower::Program& program() const = 0;
  virtual const Module& module() const = 0;

 protected:
  ~CompiledKernel() = default;
};

/// Linked PTX with its variables in device memory.
class Module {
 public:
  virtual std::span<const PtxText> texts() const = 0;
  virtual std::vector<std::string> kernel_names() const = 0;
  /// 90 for `.target sm_90`.
  virtual unsigned architecture() const = 0;
  /// Null if there is none. The first call for a name lowers and decodes it, and throws InputError for what it cannot.
  /// `registers` is the real assembler's count, if a cubin gives it.
  virtual const CompiledKernel* kernel(std::string_view name, std::optional<std::uint32_t> registers = {}) = 0;
  /// A `.global` or `.const` variable.
  virtual std::optional<Variable> variable(std::string_view name) const = 0;
  virtual std::vector<Address> variable_addresses() const = 0;
  /// Whether the module declares this `.texref` or `.surfref`.
  virtual bool has_reference(std::string_view name) const = 0;
  /// Gives the variables the values that they had at first.
  virtual void reset_variables() = 0;
  /// Binds such a reference for the launches that are made from now on.
  virtual void bind_reference(std::string_view name, const Texture& texture) = 0;
  /// What all of them are bound to.
  virtual std::vector<std::optional<Texture>>& bindings() = 0;
  virtual ModuleLayout layout() const = 0;

 protected:
  ~Module() = default;
};

struct LaunchRequest {
  KernelId id{};
  const CompiledKernel* kernel = nullptr;
  isa::LaunchShape shape;             ///< `shared_bytes` is the static and the dynamic size together.
  std::vector<std::byte> parameters;  ///< Laid out as lower::Program::parameters says.
  bool explicit_cluster = false;      ///< The launch or the kernel gave a size, if only 1.
  bool cooperative = false;           ///< All blocks are resident at once, and may use grid sync.
  int process = 0;                    ///< Whose registered host memory it reaches.
};

/// Either given to the timing model or run by Machine::run. It must not outlive the Machine.
class Launch : public isa::Grid {
 public:
  virtual const LaunchRequest& request() const = 0;
  /// The machine instructions that Machine::run has carried out for it, counted by warp.
  virtual std::uint64_t functional_instructions() const = 0;
};

/// A call that a kernel made to the device runtime, and that takes its turn in a stream.
struct DeviceCall {
  enum class Kind : std::uint8_t { Launch, RecordEvent, WaitForEvent, Copy, Fill };
  static constexpr std::uint64_t block_stream = 0;  ///< Each block has its own: see `block`.
  static constexpr std::uint64_t tail_stream = 3;
  static constexpr std::uint64_t fire_and_forget_stream = 4;

  Kind kind = Kind::Launch;
  KernelId parent{};
  std::uint64_t block = 0;   ///< The caller's index in its grid.
  std::uint64_t stream = 0;  ///< One of the above, or a handle that is unique in the Machine.
  std::uint64_t event = 0;   ///< A handle that is unique in the Machine.
  LaunchRequest launch;      ///< Checked; `id` and `shape.registers` are left to the receiver.
  Address destination = 0, source = 0;
  Bytes bytes = 0;
  std::uint8_t fill = 0;
};

struct MachineOptions {
  unsigned sm_count = 132;
  double core_hz = 1.98e9;     ///< For %globaltimer and nanosleep.
  unsigned architecture = 90;  ///< Whose assembler the lowering imitates.
  bool optimize = true;        ///< `lower.optimize`.
  bool strict = false;         ///< An overrun that the card would hide is a fault.
  bool checks_bounds = true;   ///< Otherwise it is a Report, or with this off nothing.
  bool delays_reuse = false;   ///< Freed addresses are given out again as late as can be, so that a stale use shows.
  bool vectors = true;         ///< Whether to use AVX2 where the host has it. It never changes a result.
  Bytes memory_bytes = 80_GiB;
  /// How many blocks of a kernel fit on an SM, given their threads and all their shared bytes.
  std::function<unsigned(const CompiledKernel&, unsigned, Bytes)> occupancy;
  std::map<int, int> attributes;  ///< What cudaDeviceGetAttribute answers in a kernel.
  unsigned warps_per_sm = 64;
  unsigned threads = 1;  ///< For untimed launches. It never changes a result.
  /// Told of every access and synchronization (observer.h), if not null. It must outlive the Machine.
  ExecObserver* observer = nullptr;

  /// See ExecObserver::spans_blocks.
  bool is_watched_as_a_whole() const;
};

/// cudaDeviceSetLimit's. They hold for launches made afterwards; the heap's size is fixed by its first use.
struct Limits {
  Bytes stack_bytes = 1_KiB;
  Bytes heap_bytes = 8_MiB;
};

/// Something that a kernel has done which decides the addresses of what comes later.
struct Imprint {
  enum class Kind : std::uint8_t { DeviceHeap, RuntimeBuffers, Lowering };

  Kind kind = Kind::Lowering;
  Address function = 0;  ///< The kernel that was lowered.
};

/// The functional side of one GPU: its memory, its code, and what its instructions compute. Call it only between runs
/// of the timing model, and from that thread.
class Machine final : public isa::Environment {
 public:
  enum class Progress : std::uint8_t {
    Finished,
    Unfinished,  ///< Its turn is over: it waits for something, has reached a limit, or needs attention (below).
    Paused,      ///< Only so that the user is not kept waiting. Nothing else may run before it goes on.
    Refused,     ///< It is tentative, and has met what cannot be undone, or a fault. Call `undo`.
  };

  /// A run stops soon after it has reached either.
  struct Allowance {
    std::uint64_t instructions = never;
    Cycle until = never;
  };

  explicit Machine(const MachineOptions& options);
  ~Machine();

  DeviceMemory& memory();
  Limits& limits();

  /// Parses and links the texts, and gives their variables memory and values. Throws InputError. For a `layout`, see
  /// DeviceMemory::allocate_at.
  Module& load_module(std::vector<PtxText> texts, const ModuleLayout* layout = nullptr);
  /// Where the next module's functions, or the next kernel that is lowered, will lie.
  Address& next_code_address();
  /// None of its kernels may be queued or running. The caller frees its variables.
  void unload_module(const Module& module);

  /// A handle for kernels, never 0; a surface uses only `image`. Handles stay valid, so a queued launch keeps its
  /// textures whatever is destroyed.
  std::uint64_t create_texture(const Texture& texture);
  /// By handle, from 1.
  std::vector<Texture> textures() const;

  /// The caller has checked the shape against the GPU's limits. References are bound as they are now.
  std::shared_ptr<Launch> make_launch(LaunchRequest request);

  /// Runs more of a launch with no timing. Clocks read `now` or later, and `now` advances by a rough measure of the
  /// work. `tracking` is the same in each call for one launch.
  Progress run(Launch& launch, Allowance allowed, Cycle& now, Tracking* tracking = nullptr);
  /// Whether a tentative run would stand for a timed one: not if the kernel reads a clock, or an observer spans blocks.
  bool can_rehearse(const Launch& launch) const;
  /// Makes memory and a tentative launch what they were before it began. Nothing else may have run since.
  void undo(Launch& launch, const Tracking& tracking);

  Edge at_edge(Cycle now) override;
  void set_clock(Cycle from, double steady_cycle, double slowness) override;
  void apply_stores(unsigned share, unsigned shares) override;

  // After Edge::needs_attention or an unfinished `run`, look at fault(), take_device_calls(), take_triggered() and
  // stuck().

  /// The first fault. Once there is one, no launch should be continued.
  const std::optional<Fault>& fault() const;
  /// Forgets the fault, once the launches that had a part in it are abandoned.
  void forget_fault();
  /// Each of the launch's warps ends at its next instruction, or as soon as it starts, with no further effect.
  void abandon(Launch& launch);
  /// Where the heap of `malloc` lies; 0 before its first use. Once that is freed, the next use makes a new one.
  Address device_heap() const;
  /// In the order in which they were made.
  std::vector<DeviceCall> take_device_calls();
  /// The timed launches whose dependents may start, as each of their blocks has allowed that or exited. Each is given
  /// once, after the next edge. One that can launch children is never given.
  std::vector<KernelId> take_triggered();
  /// While a timed launch has prerequisites, its `griddepcontrol.wait` waits. It goes on at the edge after they end.
  void set_prerequisites(Launch& launch, bool has_any);

  /// Whether every resident warp is proved to be blocked or to repeat its state while memory stays as it is. Only
  /// the host, a copy or a launch that has not begun can end that: if none will, call `declare_hang`.
  bool stuck() const;
  /// Makes the waiting warps the fault.
  void declare_hang(Cycle now);
  /// Memory was, or may have been, changed from outside: the proof starts again.
  void memory_changed();

  /// What `printf` wrote. The text of a failed assertion is in `fault` instead.
  std::string take_output();
  /// "FILE:LINE: ...", each once for its instruction.
  std::vector<std::string> take_warnings();
  /// What checks have found since the last call, the earliest first.
  std::vector<Report> take_reports();

  // For checkpoints and captures.

  /// See TouchWatcher.
  void forget_touches();
  /// Those since the last call, in order. `repeat` has their effect without the kernel.
  std::vector<Imprint> take_imprints();
  void repeat(const Imprint& imprint);
  /// That of `malloc`.
  Heap& heap();
  /// The launch's parameters, with zeros for the bytes that no instruction names.
  std::vector<std::byte> parameters_in_use(const Launch& launch) const;
  /// All that kernels leave behind but memory and Imprints. No launch may be running.
  void serialize(Archive& archive);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsight::exec
