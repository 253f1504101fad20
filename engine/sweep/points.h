#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/sweep/sweep_file.h"

namespace warpsight::sweep {

/// One machine with one value of each axis.
struct Variant {
  std::string machine;  ///< "default" if the file names none.
  Words values;
  std::string label;  ///< "slow L1, sm.scheduler=lrr"
  std::string gpu_name, gpu_toml;
  Words options;                                       ///< Of `run`, for which a gpgpusim.config asks.
  Words used_settings;                                 ///< The keys of policies' settings that have an effect.
  std::map<std::string, std::string> unused_settings;  ///< A warning for each of the others.
  bool baseline = false;
};

/// One run of a sweep.
struct Point {
  const Benchmark* benchmark = nullptr;
  std::shared_ptr<const Variant> variant;
  Path folder;              ///< Relative to the sweep's.
  std::string fingerprint;  ///< Of all that decides its result, but for the simulator's build.

  std::string title() const { return benchmark->name + " on " + variant->label; }
  Path log() const { return folder / (folder.filename().string() + ".h5"); }
};

/// By benchmark, then machine, then axis, the last fastest. Throws InputError if a configuration cannot work. `notices`
/// gets lines for the user, such as that a benchmark's program is missing, which need not stop the others.
std::vector<Point> points_of(const SweepFile& sweep, Words& notices);

}  // namespace warpsight::sweep
