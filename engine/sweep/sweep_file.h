#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/plugins/plugin.h"
#include "support/error.h"

// A sweep file as it was written, checked for form. Paths are absolute.

namespace warpsight::sweep {

using Words = std::vector<std::string>;
using Path = std::filesystem::path;

struct Benchmark {
  std::string name;
  Location where;
  Words command;               ///< Its first word is a path, or the name of a program on the PATH.
  std::map<Path, Path> files;  ///< What each copy in a point's folder is made from.
  Path input;                  ///< Empty for none.
  Words environment;           ///< NAME=VALUE
  std::string suite;           ///< Figures give each one a mean of its own.
};

struct MachineEntry {
  std::string name;
  Location where;
  Words gpus, settings;  ///< For --gpu and --set.
  Words own_keys;        ///< Of the settings that only this machine has.
};

struct Axis {
  std::string key;  ///< A setting, or "gpu".
  Location where;
  Words values;
};

struct SweepFile {
  Path path, folder;
  Words options;  ///< Of `run`, but for --gpu and --set, which are in each machine, --allow and --plugin.
  Words allowed, plugin_files;
  std::vector<plugins::Plugin> plugins;  ///< Once the caller has loaded those files.
  Location options_at;
  std::string baseline;
  Location baseline_at;
  std::vector<Benchmark> benchmarks;
  std::vector<MachineEntry> machines;  ///< One without a name, if the file has none.
  std::vector<Axis> axes;

  /// A preset's name stays as it is.
  std::string gpu_source(const std::string& written) const;
};

/// Throws InputError.
SweepFile read_sweep_file(const std::string& path);

}  // namespace warpsight::sweep
