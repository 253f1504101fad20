#pragma once

#include <optional>
#include <string>

#include "engine/sweep/points.h"
#include "support/descriptor.h"

namespace warpsight::sweep {

/// A task of one of Slurm's arrays.
struct SlurmTask {
  std::string id;       ///< "7_0"; empty for none.
  std::string cluster;  ///< Empty for the local one.
  unsigned user = 0;
};

/// What a point's folder says of it.
struct FolderState {
  bool current = false;            ///< It was set up for the point as it is now, by this build.
  std::optional<int> exit_status;  ///< Once its run has ended.
  SlurmTask job;
};

/// A sweep's output folder. Only one process at a time may have it.
class Workspace {
 public:
  /// Files in a point's folder.
  static constexpr const char* script = "run.sh";
  static constexpr const char* exit_file = ".warpsight/exit";
  static constexpr const char* job_file = ".warpsight/job";
  static constexpr const char* ticket_file = ".warpsight/ticket";
  static constexpr const char* tidy_script = ".warpsight/tidy.sh";
  static constexpr const char* errors = "stderr.txt";

  /// `simulator` is this program. Throws InputError if the folder is in use, has results that are not a sweep's or
  /// links that lead out of it, or if running the points would change one of the sweep's inputs.
  Workspace(const Path& folder, Path simulator, const SweepFile& sweep, const std::vector<Point>& points);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  const Path& folder() const { return folder_; }
  Path folder_of(const Point& point) const { return folder_ / point.folder; }
  /// For what belongs to no one point.
  Path own_folder() const { return folder_ / ".warpsight"; }

  FolderState progress(const Point& point) const;

  /// Those of every point that has a folder, also if it has left the sweep file.
  std::vector<SlurmTask> all_jobs() const;

  /// Empties the point's folder, but for a run that can be resumed, and writes the script that runs it. A task of
  /// Slurm's runs it only with this `ticket`.
  void set_up(const Point& point, const std::string& ticket = "");
  /// Also tidies up after the run.
  void record_exit(const Point& point, int status) const;
  void record_job(const Point& point, const SlurmTask& job) const;
  /// For the points that are set up from now on. They must change no result.
  void add_options(const Words& options) { options_.insert(options_.end(), options.begin(), options.end()); }

  /// The copies of other builds, which queued jobs may still need.
  std::vector<Path> old_builds() const;

 private:
  /// A copy of this build, so that rebuilding or upgrading changes nothing that is queued.
  Path kept_simulator();
  /// Likewise, compiled, so that a node needs no compiler.
  Path kept_plugin(const plugins::Plugin& plugin);
  void check_links(const std::vector<Point>& points) const;
  void check_inputs(const SweepFile& sweep, const std::vector<Point>& points) const;

  Path folder_, simulator_;
  Words options_;
  std::vector<plugins::Plugin> plugins_;
  std::string build_;
  bool build_is_kept_ = false;
  Descriptor lock_;
};

}  // namespace warpsight::sweep
