#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/base/archive.h"
#include "engine/pack/memory_image.h"

namespace warpsight::checkpoint {

/// How a run was started.
struct Origin {
  std::string build;  ///< A fingerprint of the simulator's program.
  std::vector<std::string> command;
  std::string directory;
  std::map<std::string, std::string> setup;  ///< What must be the same when it is resumed, by a name for the user.
};

/// The index of a checkpoint's state.
struct Checkpoint {
  Origin origin;
  std::uint64_t folder_number = 0;  ///< The file system's, which a copy does not keep.
  Cycle cycle = 0;
  std::uint64_t launches = 0, calls = 0;
  std::uint64_t journal_bytes = 0;
  std::vector<pack::Blob> journal_pages;
  std::string log_mark;
  pack::Blob device;
  std::vector<pack::MemoryImage> memory;

  /// Such a one has nothing but its origin.
  bool is_at_start() const { return calls == 0; }
  void serialize(Archive& archive);
};

/// LOG.checkpoint, beside a log. It holds the last checkpoint's state, and the journal of all that led to it.
class Folder {
 public:
  static constexpr pack::Kind state_kind{"checkpoint"}, journal_kind{"journal"};

  explicit Folder(const std::string& log_path) : log_(log_path), path_(log_path + ".checkpoint") {}

  const std::string& log() const { return log_; }
  std::string state() const { return path_ / "state"; }
  std::string next_state() const { return path_ / "state.part"; }
  std::string journal() const { return path_ / "journal"; }
  /// The last checkpoint's cycle as text, by which a script can tell whether a run has made headway.
  std::string cycle() const { return path_ / "cycle"; }
  std::uint64_t number() const;

  /// Throws InputError if something else has its name.
  void check_free() const;
  /// It is made empty, and no more readable than the log.
  void create();
  /// Throws InputError if there is none, if another run has it, or if it is not `build`'s.
  Checkpoint open(const std::string& build);
  /// Whether this user's own run made it, here. Otherwise it may have come from anybody, and so may its command.
  bool is_own(const Checkpoint& checkpoint) const;
  /// Removes only what a run has put there.
  void remove() const;

 private:
  void lock();

  std::string log_;
  std::filesystem::path path_;
  Descriptor lock_;
};

/// Sweeps look for the words "cannot be resumed".
InputError refusal(const std::string& log_path, std::string_view cause);

}  // namespace warpsight::checkpoint
