#pragma once

#include <optional>
#include <string>

#include "engine/sweep/points.h"

namespace warpsight::sweep {

/// What a point's folder says of it.
struct Progress {
  bool current = false;            ///< It was set up for the point as it is now, by this build.
  std::optional<int> exit_status;  ///< Once its run has ended.
  std::string job;                 ///< Slurm's id, if it was submitted.
};

/// A sweep's output folder. Only one process at a time may have it.
class Workspace {
 public:
  /// Files in a point's folder.
  static constexpr const char* script = "run.sh";
  static constexpr const char* exit_file = ".warpsight/exit";
  static constexpr const char* errors = "stderr.txt";

  /// `simulator` is this program. Throws InputError if the folder is in use, or has results that are not a sweep's.
  Workspace(const Path& folder, Path simulator, Words options);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  const Path& folder() const { return folder_; }
  Path folder_of(const Point& point) const { return folder_ / point.folder; }
  /// For what belongs to no one point.
  Path own_folder() const { return folder_ / ".warpsight"; }

  Progress progress(const Point& point) const;

  /// Empties the point's folder, links its inputs in, and writes the script that runs it.
  void set_up(const Point& point);
  void record_exit(const Point& point, int status) const;
  void record_job(const Point& point, const std::string& job) const;

  /// Removes the copies of other builds. Call it when no job is queued.
  void drop_old_builds() const;

 private:
  /// A copy of this build, so that rebuilding or upgrading changes nothing that is queued.
  Path kept_simulator() const;

  Path folder_, simulator_;
  Words options_;
  std::string build_;
  int lock_ = -1;
};

}  // namespace warpsight::sweep
