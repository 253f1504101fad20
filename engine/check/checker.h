#pragma once

#include <memory>

#include "engine/check/reports.h"
#include "engine/exec/machine.h"

namespace warpsight::check {

/// All the checks of one GPU. The executor tells it what kernels do, and whoever keeps the order of work tells it the
/// rest. Operations are known by numbers that count up as they are queued.
class Checker {
 public:
  explicit Checker(Options options);
  ~Checker();

  const Options& options() const { return options_; }
  /// Sets what the checks need of a machine, which must then be given to `attach` and must not outlive this.
  void prepare(exec::MachineOptions& machine) const;
  void attach(exec::Machine& machine);
  /// Call it before the kernel is destroyed.
  void forget(const exec::CompiledKernel& kernel);

  // The order of the host's operations. These are needed only with Options::streams.

  void queued(std::uint64_t operation, std::span<const std::uint64_t> after, std::span<const std::uint64_t> overlaps);
  /// The host has begun to wait for some operations and for all up to `through`, or has been told of their end.
  void host_awaits(std::span<const std::uint64_t> operations, std::uint64_t through);
  void host_learns(std::span<const std::uint64_t> operations, std::uint64_t through);

  /// `family` is the host's operation that the launch is, or descends from.
  void launch_starts(const exec::Launch& launch, std::uint64_t family, StreamId stream);
  /// For one that has started, once its children have ended too.
  void launch_ends();

  // Memory, by its physical addresses. An `operation` of 0 is none of the host's.

  /// The program has a new buffer that nothing has written.
  void allocated(exec::Span buffer);
  void freed(std::uint64_t operation, StreamId stream, Address buffer);
  /// A copy, or with no `from` a fill, or a write by the host. An end that the GPU does not hold has no spans.
  void transferred(std::uint64_t operation, std::string what, std::vector<exec::Span> to, std::vector<exec::Span> from);

  /// The reports that are new since the last call, as far as none was like them.
  std::vector<log::Message> take_messages(Cycle now);
  const Reports& reports() const { return reports_; }

  /// For a checkpoint. After loading, all memory counts as written and all earlier work as ordered.
  void serialize(Archive& archive);

 private:
  class State;

  Options options_;
  std::unique_ptr<State> state_;
  Reports reports_;
};

}  // namespace warpsight::check
