#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/config/draft.h"
#include "engine/config/gpgpusim/options.h"
#include "engine/config/gpgpusim/report.h"

namespace warpsight::config::gpgpusim {

/// Whether these are a whole gpgpusim.config, and not a few changes to one.
bool describes_a_whole_chip(const std::vector<Option>& options);
/// The preset of their compute capability, which supplies what GPGPU-Sim has no option for. Nothing if they have none.
std::optional<std::string> base_preset(const std::vector<Option>& options);
/// Whether this option is honoured or named by itself in a report.
bool describes_the_experiment(std::string_view name);

/// Turns GPGPU-Sim's options into settings. Several options often make one setting, so it remembers them all; one that
/// was never given is worked out from the settings as they stand.
class Importer {
 public:
  explicit Importer(Draft& draft) : draft_(draft) {}

  /// Applies the options of one file, or one `--set`.
  void apply(const std::vector<Option>& options);
  /// The same for a `--set`, where a name that GPGPU-Sim is not known to have is a mistake.
  void apply_strictly(const Option& option);

  ImportReport report() const;

 private:
  struct Given {
    Option option;
    bool fresh = true;
  };

  /// Whether any of these is new. If so, the settings that follow are blamed on it.
  bool changed(std::initializer_list<std::string> names);
  const Option* find(const std::string& name) const;
  const Option& get(const std::string& name) const { return *find(name); }
  double integer_or(const std::string& name, double fallback) const;
  void set(const std::string& key, const Value& value);
  void copy_integer(const std::string& name, const std::string& key);
  void give(const Option& option);
  /// Says how the settings differ from what the option that is being applied asks for.
  void adjust(const std::string& difference);

  // experiment.cpp
  void describe_experiment(ImportReport& report) const;

  // core.cpp
  void import_chip();
  void fit_warps_to_schedulers();
  void import_scheduler();
  void import_units();

  // memory.cpp
  void import_l1();
  void import_l1_size();
  void import_l2();
  void import_dram();
  void import_dram_timing();
  void import_addresses();

  Draft& draft_;
  std::map<std::string, Given> given_;  ///< By name in lower case.
  std::set<std::string> understood_;    ///< Every name that a rule has asked for.
  std::vector<std::string> adjustments_;
  const Option* blamed_ = nullptr;
};

}  // namespace warpsight::config::gpgpusim
