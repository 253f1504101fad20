#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "engine/config/gpu_config.h"
#include "engine/config/settings.h"

namespace warpsight::config {

/// A value as a file or an option gave it, before its setting's type is known.
using Scalar = std::variant<double, bool, std::string>;
using Value = std::variant<Scalar, std::vector<Scalar>>;

/// A configuration that is being put together. It remembers where each setting came from, for error messages.
class Draft {
 public:
  Draft() = default;
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  void set(const std::string& key, const Value& value, const Location& where);

  /// After each file, and after the last of the overrides: follows any change of clocks that they made (clocks.h).
  void end_source(bool is_file);

  /// Forgets every setting and unit.
  void clear();

  /// Each setting is in its range, but they may not work together yet.
  const GpuConfig& so_far() const { return config_; }

  /// Checks that the settings work together.
  GpuConfig finish(std::string name) &&;

 private:
  void take_opcodes_from_other_units(UnitConfig& owner);
  /// Blames whichever of `keys` was set last, since that is the one that the user changed.
  void require(bool holds, const std::vector<std::string>& keys, const std::string& cause) const;
  bool set_by_this_source(const std::string& key) const;
  void check_units() const;
  void check_memories() const;

  struct Origin {
    Location where;
    unsigned order = 0;
  };

  GpuConfig config_;
  std::vector<Setting> settings_;  ///< Point into `config_`.
  std::map<std::string, Origin> origins_;
  unsigned assignments_ = 0, before_this_source_ = 0;
  std::string last_source_;
};

}  // namespace warpsight::config
