#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "engine/api/paging.h"
#include "engine/cuda/server/channel.h"
#include "engine/device/device.h"
#include "engine/exec/address_space.h"

namespace warpsight::cuda {

/// One CUDA process as the simulator sees it. It must live until all the work that it queued is done.
class Session {
 public:
  Session(Channel channel, device::Device& device, StreamId default_stream);

  Channel& channel() { return channel_; }
  StreamId default_stream() const { return streams_.front(); }

  /// Handles what the process has sent. Returns whether any of it was a question. Throws InputError if the program
  /// cannot be simulated as it is.
  bool serve();
  /// Replies to the waits that are over.
  void answer_waits();
  /// The process sends its requests in batches. This asks for the batch that it is still filling.
  void ask_for_batch();
  /// Tells the process that the run is over.
  void end();
  /// Makes the device's fault this process's own, if any of its kernels had a part in it.
  void notice_fault();
  /// Whether one of its kernels has faulted. Every later call of the process then fails.
  bool has_failed() const { return failure_ != Status::Success; }
  const std::vector<StreamId>& streams() const { return streams_; }
  /// Call it once the process has gone and its work is done.
  void free_memory();

  /// The cycle up to which its threads wait: `never` if one waits for work to end, and nothing if none waits.
  std::optional<Cycle> waits_until() const;
  bool has_work();
  /// Whether the process can notice the GPU's progress without asking: it shares memory with it, or has callbacks.
  bool exposed() const { return exposed_; }
  /// Whether it has read the host's clock around a kernel.
  bool timed_on_host() const { return timed_on_host_; }
  /// An *upcall* is work that the process does for the simulator: a callback, or a copy of its own memory.
  bool in_upcall() const { return !upcalls_.empty(); }
  bool in_callback() const;
  /// Whether any of its threads is free to change what a kernel waits for.
  bool can_step_in() const;

 private:
  struct Waiter {
    protocol::Ticket ticket = 0;
    std::vector<device::OperationId> operations;
    protocol::Sequence through = 0;  ///< It also waits for all work up to this.
    Cycle gives_up_at = never;
  };
  /// An event's latest record. An earlier one in a slower stream may be reached after it.
  struct EventRecord {
    device::OperationId marker = device::no_operation;
    std::uint64_t reached = 0;  ///< In cycles of the full clock.
  };

  using Message = Channel::Message;

  // session.cpp
  void reply(const Message& message, protocol::Reply reply, protocol::Payload payload = {});
  void handle(const protocol::CreateStream& request, const Message& message);
  void handle(const protocol::SetLimits& request, const Message& message);
  void handle(const protocol::Profile& request, const Message& message);
  void handle(const protocol::Concurrent& request, const Message& message);
  void handle(const protocol::Exposed& request, const Message& message);
  void handle(const protocol::Report& request, const Message& message);
  void handle(const protocol::TimedOnHost& request, const Message& message);
  void handle(const protocol::CreateTexture& request, const Message& message);
  void handle(const protocol::Wait& request, const Message& message);
  void handle(const protocol::EventTimes& request, const Message& message);
  device::OperationId operation(protocol::Sequence sequence) const;
  bool is_over(const Waiter& waiter) const;

  // session_calls.cpp
  void note_request(const Message& message);
  void note_answer(const protocol::Reply& answer);
  void handle(const protocol::OpenMemory& request, const Message& message);
  void handle(const protocol::CloseMemory& request, const Message& message);
  void outlast_stopped_process();

  // session_memory.cpp
  void handle(const protocol::Allocate& request, const Message& message);
  void handle(const protocol::MemoryInfo& request, const Message& message);
  void handle(const protocol::Reserve& request, const Message& message);
  void handle(const protocol::Map& request, const Message& message);
  void handle(const protocol::Unmap& request, const Message& message);
  void handle(const protocol::RegisterHost& request, const Message& message);
  void handle(const protocol::UnregisterHost& request, const Message& message);
  void handle(const protocol::HostUsed& request, const Message& message);
  void handle(const protocol::Advise& request, const Message& message);
  bool has_changed(const timing::AddressRange& part);
  void free_mappings();
  exec::AddressSpace address_space() { return {system_.memory(), process_}; }

  // session_code.cpp
  void handle(const protocol::LoadModule& request, const Message& message);
  void handle(const protocol::UnloadModule& request, const Message& message);
  void handle(const protocol::Reset& request, const Message& message);
  void handle(const protocol::FindKernel& request, const Message& message);
  void handle(const protocol::FindVariable& request, const Message& message);
  void handle(const protocol::VariableAt& request, const Message& message);
  void handle(const protocol::BindReference& request, const Message& message);
  void handle(const protocol::Occupancy& request, const Message& message);
  void refuse_code(const Message& message, bool registered, Status status, const InputError& error);

  // session_names.cpp
  void handle(const protocol::EnterRange& request, const Message& message);
  void handle(const protocol::LeaveRanges& request, const Message& message);
  void handle(const protocol::RangesTooDeep& request, const Message& message);
  void handle(const protocol::CalledFrom& request, const Message& message);
  void handle(const protocol::NameMemory& request, const Message& message);
  void give_provenance(device::OperationId operation, const protocol::Work& work);

  // session_work.cpp
  void handle(const protocol::Enqueue& request, const Message& message);
  void handle(const protocol::UpcallDone& request, const Message& message);
  device::OperationId enqueue(const protocol::Marker& work, protocol::Payload data, const device::Ordering& ordering);
  device::OperationId enqueue(const protocol::Launch& work, protocol::Payload data, const device::Ordering& ordering);
  device::OperationId enqueue(const protocol::Copy& work, protocol::Payload data, const device::Ordering& ordering);
  device::OperationId enqueue(const protocol::Fill& work, protocol::Payload data, const device::Ordering& ordering);
  device::OperationId enqueue(const protocol::Callback& work, protocol::Payload data, const device::Ordering& ordering);
  device::OperationId enqueue(const protocol::Prefetch& work, protocol::Payload data, const device::Ordering& ordering);
  device::Effect call_up(device::OperationId id, protocol::Ticket ticket, const protocol::Work& work);
  device::Effect end_transfer(bool was_mapped);
  exec::Rows rows_of(const protocol::Region& region, const protocol::Extent& extent) const;
  void call_back_with_failure(protocol::Callback callback);

  struct Module {
    exec::Module* code = nullptr;  ///< Null once it is unloaded, like its kernels.
    bool registered = false;
    std::vector<std::uint32_t> kernels;
  };

  Channel channel_;
  device::Device& device_;
  sys::System& system_;
  int process_;                    ///< Its number in exec::HostPages.
  std::vector<StreamId> streams_;  ///< By the process's own numbers, like modules and kernels.
  std::vector<Module> modules_;
  std::vector<const sys::LoadedKernel*> kernels_;
  std::set<Address> allocations_, registrations_;
  std::map<Address, Address> reservations_;  ///< Begin to end.
  std::map<Address, std::size_t> read_mostly_digests_;
  std::unordered_map<std::uint64_t, EventRecord> events_;

  std::deque<device::OperationId> work_;   ///< What it has queued, from the oldest that may be unfinished.
  protocol::Sequence first_sequence_ = 1;  ///< The process's number for the front of `work_`.
  /// All that it has queued, for the check of streams, which must know what waits for work that has ended.
  std::vector<device::OperationId> checked_work_;
  std::vector<Waiter> waiters_;
  std::map<device::OperationId, bool> upcalls_;  ///< Those that are under way, and whether each is a callback.
  std::map<device::OperationId, protocol::Callback> owed_callbacks_;  ///< Those that are called even after a fault.

  std::shared_ptr<const sys::OpenRange> range_;  ///< The innermost.
  std::vector<sys::BufferPart> parts_;           ///< These two are for the next work.
  std::optional<log::RangeInfo> python_call_;

  Status failure_ = Status::Success;
  bool exposed_ = false, batch_asked_for_ = false, timed_on_host_ = false;
  std::optional<Persistence> persistence_;
  bool profiled_ = true, called_profiler_ = false, launched_ = false, missed_mapping_ = false;
};

}  // namespace warpsight::cuda
