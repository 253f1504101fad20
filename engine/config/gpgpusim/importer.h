#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/config/draft.h"
#include "engine/config/gpgpusim/ignored.h"
#include "engine/config/gpgpusim/options.h"

namespace warpsight::config::gpgpusim {

/// The preset that supplies what a whole gpgpusim.config has no option for; nothing if `options` are only a part of
/// one.
std::optional<std::string> base_preset(const std::vector<Option>& options);

/// Turns GPGPU-Sim's options into settings. Several options often make one setting, so it remembers them all; one that
/// was never given is worked out from the settings as they stand.
class Importer {
 public:
  explicit Importer(Draft& draft) : draft_(draft) {}

  /// Applies the options of one file, or one `--set`.
  void apply(const std::vector<Option>& options);
  /// The same for a `--set`, where a name that GPGPU-Sim is not known to have is a mistake.
  void apply_strictly(const Option& option);

  IgnoredOptions ignored() const;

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

  // core.cpp
  void import_chip();
  void import_scheduler();
  void import_units();

  // memory.cpp
  void import_l1();
  void import_l1_size();
  void import_l2();
  void import_dram();
  void import_addresses();

  Draft& draft_;
  std::map<std::string, Given> given_;  ///< By name in lower case.
  std::set<std::string> understood_;    ///< Every name that a rule has asked for.
  const Option* blamed_ = nullptr;
};

}  // namespace warpsight::config::gpgpusim
