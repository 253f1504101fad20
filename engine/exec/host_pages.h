#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <vector>

#include "engine/exec/address_map.h"

namespace warpsight::exec {

inline constexpr Bytes host_page_bytes = 4_KiB;

/// A range of a program's own memory, from cudaHostRegister.
struct Registration {
  int process = 0;
  Mapping mapping;  ///< To its shadow, which has the whole pages.
  int refusal = 0;  ///< The `errno` with which the system keeps us from that process's memory.

  Address first_page() const { return mapping.begin / host_page_bytes * host_page_bytes; }
  Address end_page() const { return round_up(mapping.end, host_page_bytes); }
};

/// Registered host memory. It stays where it is, in its own process. Each range has a *shadow* in device memory, whose
/// addresses the timing model sees: a load first fetches its bytes into the shadow, and a store is passed on from
/// there. Only bytes that were stored to reach the host, in the order of the stores.
class HostPages {
 public:
  /// Gives the number by which a process is known here, never 0. Without a `pid`, its shadows are all that there is.
  int connect(pid_t pid);
  /// Its work may outlast a process, and must not reach another that has taken its id.
  void disconnect(int process) { pids_.at(process) = 0; }

  void add(int process, const Mapping& mapping);
  /// Returns where its shadow starts.
  Address remove(int process, Address begin);
  /// The range that holds `address`, or else one that has a part of its page. Null if there is none.
  const Registration* find(int process, Address address) const;
  /// The range whose shadow holds `physical`, or null.
  const Registration* shadowed_at(Address physical) const;

  /// Whether any of these physical addresses may be a shadow's. False is exact.
  bool may_shadow(Address begin, Address end) const { return end > lowest_ && begin < highest_; }

  // These take a physical address and its bytes, and do nothing outside a shadow.

  /// SMs may call this at once, since no store is waiting while they run.
  void fetch(Address address, std::byte* data, Bytes bytes);
  /// The host may not see the bytes before the next `fetch` or `flush`.
  void pass_on(Address address, const std::byte* data, Bytes bytes);
  void flush();

 private:
  std::vector<pid_t> pids_{0};
  std::map<std::pair<int, Address>, Registration> ranges_;
  std::map<Address, const Registration*> shadows_;
  Address lowest_ = ~Address{0}, highest_ = 0;

  // Stores to consecutive addresses, which go in one system call.
  int waiting_process_ = 0;
  Address waiting_address_ = 0;
  std::vector<std::byte> waiting_;
};

}  // namespace warpsight::exec
