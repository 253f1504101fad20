#include "engine/exec/host_pages.h"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

namespace warpsight::exec {
namespace {

constexpr Bytes most_waiting_bytes = 1_MiB;

/// False if it moved less than all. For memory that a program has unmapped, or that has ended, nothing is lost by that.
bool transfer(decltype(&process_vm_readv) call, pid_t process, Address address, const std::byte* data, Bytes bytes) {
  for (Bytes done = 0; process != 0 && done < bytes;) {
    const iovec ours{const_cast<std::byte*>(data) + done, bytes - done};
    const iovec theirs{reinterpret_cast<void*>(address + done), bytes - done};
    const ssize_t count = call(process, &ours, 1, &theirs, 1, 0);
    if (count <= 0) return false;
    done += static_cast<Bytes>(count);
  }
  return true;
}

Address host_address(const Registration& range, Address physical) {
  return range.mapping.begin + (physical - range.mapping.physical);
}

}  // namespace

int HostPages::connect(pid_t pid) {
  pids_.push_back(pid);
  return static_cast<int>(pids_.size() - 1);
}

void HostPages::add(int process, const Mapping& mapping) {
  std::byte probe{};
  const int refusal = transfer(process_vm_readv, pids_.at(process), mapping.begin, &probe, 1) ? 0 : errno;
  const Registration& range = ranges_[{process, mapping.begin}] = {process, mapping, refusal};
  shadows_[mapping.translate(range.first_page())] = &range;
  lowest_ = std::min(lowest_, mapping.translate(range.first_page()));
  highest_ = std::max(highest_, mapping.translate(range.end_page()));
}

Address HostPages::remove(int process, Address begin) {
  const Registration& range = ranges_.at({process, begin});
  const Address shadow = range.mapping.translate(range.first_page());
  shadows_.erase(shadow);
  ranges_.erase({process, begin});
  if (ranges_.empty()) {
    lowest_ = ~Address{0};
    highest_ = 0;
  }
  return shadow;
}

const Registration* HostPages::find(int process, Address address) const {
  const auto has_page = [&](const Registration& range) {
    return range.process == process && address >= range.first_page() && address < range.end_page();
  };
  const auto after = ranges_.upper_bound({process, address});
  if (after != ranges_.begin() && has_page(std::prev(after)->second)) return &std::prev(after)->second;
  return after != ranges_.end() && has_page(after->second) ? &after->second : nullptr;
}

const Registration* HostPages::shadowed_at(Address physical) const {
  const auto after = shadows_.upper_bound(physical);
  if (after == shadows_.begin()) return nullptr;
  const Registration* before = std::prev(after)->second;
  return physical < before->mapping.translate(before->end_page()) ? before : nullptr;
}

void HostPages::fetch(Address address, std::byte* data, Bytes bytes) {
  const Registration* range = shadowed_at(address);
  if (range == nullptr) return;
  flush();
  transfer(process_vm_readv, pids_[range->process], host_address(*range, address), data, bytes);
}

void HostPages::pass_on(Address address, const std::byte* data, Bytes bytes) {
  const Registration* range = shadowed_at(address);
  if (range == nullptr) return;
  const Address to = host_address(*range, address);
  if (range->process != waiting_process_ || to != waiting_address_ + waiting_.size() ||
      waiting_.size() + bytes > most_waiting_bytes) {
    flush();
    waiting_process_ = range->process;
    waiting_address_ = to;
  }
  if (bytes > most_waiting_bytes) {
    transfer(process_vm_writev, pids_[range->process], to, data, bytes);
  } else {
    waiting_.insert(waiting_.end(), data, data + bytes);
  }
}

void HostPages::flush() {
  if (waiting_.empty()) return;
  transfer(process_vm_writev, pids_[waiting_process_], waiting_address_, waiting_.data(), waiting_.size());
  waiting_.clear();
}

}  // namespace warpsight::exec
