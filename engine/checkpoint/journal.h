#pragma once

#include <deque>
#include <optional>

#include "engine/checkpoint/folder.h"
#include "engine/device/host_call.h"

// The *journal* lists what the host asked of the GPU, and all that it could notice in return. With it, a program is
// brought to a checkpoint without running any kernel, and sees exactly what it saw the first time.

namespace warpsight::checkpoint {

struct Entry {
  enum class Kind : std::uint8_t {
    Call,      ///< `subject` is its HostCall::Kind, and `value` its fingerprint.
    Time,      ///< The clock has come to `value`. `subject` has the bits of Gpu::steady_now.
    Children,  ///< Kernels have made `value` more launches.
    Imprint,   ///< `subject` and `value` are an exec::Imprint.
    Load,      ///< The code of launch operation `subject` was read.
    Redo,      ///< Operation `subject` took effect.
    Done,      ///< The host has finished its part of operation `subject`; `value` is a digest of the data that it gave.
    Data,      ///< The host is about to read `data` at address `subject`.
    Expect,    ///< The memory from `subject` on, `bytes` long, had the digest `value` when a kernel first used it.
    Patch,     ///< Kernels changed memory at `subject`: `data` is the new bytes, and then a mark for each that changed.
    Output,    ///< Kernels printed `data`.
  };

  Kind kind = Kind::Call;
  std::uint64_t subject = 0, value = 0, bytes = 0;
  pack::Blob data;
};
WARPSIGHT_WIRE_FIELDS(Entry, it.kind, it.subject, it.value, it.bytes, it.data)

/// Half of it is the call's subject and half its values, so that a message can say which differs.
constexpr std::uint64_t fingerprint_of(const device::HostCall& call) {
  return call.subject << 32 | (call.values & 0xffffffff);
}

class JournalWriter {
 public:
  /// Goes on from `last`.
  JournalWriter(const Folder& folder, const Checkpoint& last);

  void add(Entry entry, std::string_view data = {});
  /// Whether the disk has been full for so long that it has given up, and takes no more.
  bool is_lost() const { return lost_; }
  /// Puts all on the disk, and its place into `checkpoint`. Throws std::system_error.
  void commit(Checkpoint& checkpoint);

 private:
  void end_page();

  pack::Writer file_;
  log::Encoder page_;
  std::vector<pack::Blob> pages_;
  std::uint64_t calls_;
  bool lost_ = false;
};

/// Gives the calls, and apart from them the other entries, as a host may be ahead of the work that it has queued.
class JournalReader {
 public:
  JournalReader(const Folder& folder, const Checkpoint& checkpoint);

  std::optional<Entry> take_call();
  /// The next entry, unless it came after a call that has not been taken.
  const Entry* due();
  void pop() { effects_.pop_front(); }
  bool at_end();
  const pack::Reader& file() const { return file_; }

 private:
  struct Effect {
    std::uint64_t after_calls;
    Entry entry;
  };

  bool read_page();

  pack::Reader file_;
  std::deque<pack::Blob> pages_;
  std::deque<Entry> calls_;
  std::deque<Effect> effects_;
  std::uint64_t calls_read_ = 0;
};

}  // namespace warpsight::checkpoint
