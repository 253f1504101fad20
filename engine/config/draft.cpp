#include "engine/config/draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>

#include "engine/config/clocks.h"
#include "support/check.h"
#include "support/text.h"

namespace warpsight::config {
namespace {

constexpr std::string_view unit_prefix = "sm.units.";
constexpr std::string_view policy_prefix = "policies.";
constexpr std::string_view cost_prefix = "energy.picojoules.";

/// Converts a value to one setting's type, or says what it should have been.
struct Assignment {
  const Setting& setting;
  const Value& value;
  const Location& where;

  void operator()(std::uint32_t* field) const { *field = static_cast<std::uint32_t>(whole(number(scalar()))); }
  void operator()(Bytes* field) const { *field = size(scalar()); }
  void operator()(double* field) const { *field = number(scalar()); }
  void operator()(bool* field) const { *field = as<bool>(scalar(), "true or false"); }
  void operator()(std::string* field) const { *field = as<std::string>(scalar(), "text"); }
  void operator()(Choice* field) const {
    *field = {lowercase(as<std::string>(scalar(), "a policy's name")), setting.key, where};
  }
  void operator()(std::vector<std::string>* field) const {
    field->clear();
    for (const Scalar& item : list()) field->push_back(as<std::string>(item, "a list of names"));
  }
  void operator()(std::vector<Bytes>* field) const {
    field->clear();
    for (const Scalar& item : list()) field->push_back(size(item));
    if (field->empty()) refuse("a list of at least one size");
    std::ranges::sort(*field);
  }

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw InputError(where, fmt::format("{} must be {}", setting.key, wanted));
  }
  const Scalar& scalar() const {
    if (!std::holds_alternative<Scalar>(value)) refuse("one value, not a list");
    return std::get<Scalar>(value);
  }
  std::vector<Scalar> list() const {
    return std::holds_alternative<Scalar>(value) ? std::vector{scalar()} : std::get<std::vector<Scalar>>(value);
  }
  template <class T>
  T as(const Scalar& item, const char* wanted) const {
    if (!std::holds_alternative<T>(item)) refuse(wanted);
    return std::get<T>(item);
  }
  double whole(double given) const {
    if (given != std::floor(given)) refuse(fmt::format("a whole number, not {}", given));
    return given;
  }
  bool in_range(double given) const { return given >= setting.least && given <= setting.most; }
  double number(const Scalar& item) const {
    const auto given = as<double>(item, "a number");
    if (!in_range(given)) refuse(fmt::format("between {} and {}, not {}", setting.least, setting.most, given));
    return given;
  }
  Bytes size(const Scalar& item) const {
    constexpr const char* wanted = "a size, such as 4096 or \"25 MiB\"";
    const auto* text = std::get_if<std::string>(&item);
    const auto bytes = parse_size(text != nullptr ? *text : fmt::format("{}", whole(as<double>(item, wanted))));
    if (!bytes) refuse(text != nullptr ? fmt::format("{}, not \"{}\"", wanted, *text) : wanted);
    if (!in_range(static_cast<double>(*bytes))) {
      refuse(fmt::format("between {} and {}, not {}", format_size(static_cast<Bytes>(setting.least)),
                         format_size(static_cast<Bytes>(setting.most)), format_size(*bytes)));
    }
    return *bytes;
  }
};

/// The unit that `key` is a setting of, made if it is new; null for any other key.
UnitConfig* unit_of(std::vector<UnitConfig>& units, const std::string& key, const Location& where) {
  const std::size_t end = key.find('.', unit_prefix.size());
  if (!key.starts_with(unit_prefix) || end == std::string::npos) return nullptr;
  const std::string name = key.substr(unit_prefix.size(), end - unit_prefix.size());
  if (const auto known = std::ranges::find(units, name, &UnitConfig::name); known != units.end()) return &*known;
  if (name.empty() || !std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; })) {
    throw InputError(where, fmt::format("a unit's name has letters, digits and _ only, unlike \"{}\"", name));
  }
  if (units.size() == max_units) throw InputError(where, fmt::format("the limit is {} execution units", max_units));
  units.push_back({.name = name});
  return &units.back();
}

/// Stored files give a setting as their release did.
std::pair<std::string, Value> in_current_form(const std::string& key, const Value& value) {
  if (key == "xbar.jammed_write_credits") return {"xbar.sm_credits", value};
  if (key == "l2.atomics_fetch_apart" && (value == Value{Scalar{true}} || value == Value{Scalar{false}})) {
    constexpr double second_pass = 1.11;
    return {"l2.atomic_miss_clocks", Scalar{value == Value{Scalar{true}} ? second_pass : 0}};
  }
  return {key, value};
}

/// The same for those that have become two. Empty for any other.
std::vector<std::pair<std::string, Value>> in_current_parts(const std::string& key, const Value& value,
                                                            const Location& where) {
  if (key == "tlb.walk_latency") {
    Cycles latency = 0;
    Assignment{{key, &latency, "", 0, 1e6}, value, where}(&latency);
    return {{"tlb.fixed_walk_latency", value}, {"tlb.ideal", Scalar{latency == 0}}};
  }
  if (key != "tlb.region_bytes") return {};
  Bytes region = 0;
  const Setting setting{key, &region, "", 4096, 0x1p40};
  const Assignment assignment{setting, value, where};
  assignment(&region);
  if (!std::has_single_bit(region)) assignment.refuse("a power of two");
  const Bytes pages = std::clamp<Bytes>(region / 2_MiB, 1, 16), page = region / pages;
  return {{"tlb.page_bytes", Scalar{static_cast<double>(page)}},
          {"tlb.entry_pages", Scalar{static_cast<double>(pages)}}};
}

}  // namespace

void Draft::set(const std::string& given_key, const Value& given_value, const Location& where) {
  if (const auto parts = in_current_parts(lowercase(given_key), given_value, where); !parts.empty()) {
    for (const auto& part : parts) set(part.first, part.second, where);
    return;
  }
  const std::pair<std::string, Value> current = in_current_form(lowercase(given_key), given_value);
  const std::string& key = current.first;
  const Value& value = current.second;
  last_source_ = where.file;
  if (key.starts_with(policy_prefix) || key.starts_with(cost_prefix)) {
    PolicyValue& entry = key.starts_with(cost_prefix) ? config_.energy.picojoules[key.substr(cost_prefix.size())]
                                                      : config_.policies[key.substr(policy_prefix.size())];
    entry.where = where;
    Assignment{{key, &entry.value}, value, where}(&entry.value);
    return;
  }

  const std::size_t known_units = config_.sm.units.size();
  UnitConfig* const unit = unit_of(config_.sm.units, key, where);
  if (config_.sm.units.size() != known_units || settings_.empty()) settings_ = settings_of(config_);
  const auto setting = std::ranges::find(settings_, key, &Setting::key);
  if (setting == settings_.end()) {
    std::vector<std::string> keys;
    for (const Setting& known : settings_) keys.push_back(known.key);
    throw InputError(where, fmt::format("there is no setting \"{}\"{}", given_key, did_you_mean(key, keys)));
  }
  std::visit(Assignment{*setting, value, where}, setting->field);
  origins_[key] = {where, ++assignments_};

  if (unit == nullptr) return;
  origins_.try_emplace(std::string(unit_prefix) + unit->name, Origin{where, assignments_});
  unit->pipe = lowercase(unit->pipe);
  if (key.ends_with(".opcodes")) take_opcodes_from_other_units(*unit);
}

bool Draft::set_by_this_source(const std::string& key) const {
  const auto origin = origins_.find(key);
  return origin != origins_.end() && origin->second.order > before_this_source_;
}

void Draft::end_source(bool is_file) {
  ClockConfig& clock = config_.clock;
  const auto is_given = [&](const ClockedSetting& one) { return set_by_this_source(std::string{one.key}); };
  const bool states_clocks = set_by_this_source("clock.stated_core_mhz") || set_by_this_source("clock.stated_l2_mhz");
  // Such a file is in its own cycles throughout, in what it takes from its base too.
  const bool describes_a_card =
      is_file && (set_by_this_source("device.name") || std::ranges::any_of(clocked_settings(), is_given));
  const bool changes = clock.core_mhz != clock.stated_core_mhz || clock.l2_mhz != clock.stated_l2_mhz;
  for (const ClockedSetting& clocked : clocked_settings()) {
    if (!changes || (!states_clocks && (describes_a_card || is_given(clocked)))) continue;
    const auto setting = std::ranges::find(settings_, clocked.key, &Setting::key);
    WARPSIGHT_CHECK(setting != settings_.end());
    const auto converted = [&](double value) {
      return std::clamp(clocked.at_actual_clocks(value, clock), setting->least, setting->most);
    };
    if (double* const* real = std::get_if<double*>(&setting->field)) {
      **real = converted(**real);
    } else {
      std::uint32_t& whole = *std::get<std::uint32_t*>(setting->field);
      whole = static_cast<std::uint32_t>(std::lround(converted(whole)));
    }
  }
  clock.stated_core_mhz = clock.core_mhz;
  clock.stated_l2_mhz = clock.l2_mhz;
  before_this_source_ = assignments_;
}

void Draft::clear() {
  config_ = {};
  settings_.clear();
  origins_.clear();
}

void Draft::take_opcodes_from_other_units(UnitConfig& owner) {
  for (std::string& opcode : owner.opcodes) {
    for (char& letter : opcode) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    for (UnitConfig& other : config_.sm.units) {
      if (&other != &owner) std::erase(other.opcodes, opcode);
    }
  }
}

void Draft::require(bool holds, const std::vector<std::string>& keys, const std::string& cause) const {
  if (holds) return;
  Origin latest;
  for (const std::string& key : keys) {
    const auto origin = origins_.find(key);
    if (origin != origins_.end() && origin->second.order > latest.order) latest = origin->second;
  }
  throw InputError(latest.where, cause);
}

void Draft::check_units() const {
  const std::vector<UnitConfig>& units = config_.sm.units;
  std::vector<std::string> earlier_names;
  for (const UnitConfig& unit : units) {
    const std::string section = std::string(unit_prefix) + unit.name;
    require(origins_.contains(section + ".opcodes"), {section},
            fmt::format("the new unit {} needs opcodes{}", section, did_you_mean(unit.name, earlier_names)));
    earlier_names.push_back(unit.name);
    if (unit.pipe.empty()) continue;
    const auto host = std::ranges::find(units, unit.pipe, &UnitConfig::name);
    require(host != units.end() && host->pipe.empty(), {section + ".pipe"},
            fmt::format("{}.pipe must name a unit that has no pipe setting itself, unlike \"{}\"", section, unit.pipe));
  }
}

void Draft::check_memories() const {
  const GpuConfig& c = config_;
  const Bytes largest_carveout = c.l1.adaptive_carveout ? c.shared.max_per_sm() : c.l1.carveout;
  const Bytes one_set = Bytes{c.l1.ways} * line_bytes;
  require(c.l1.capacity % one_set == 0, {"l1.capacity", "l1.ways"},
          fmt::format("l1.capacity must be a multiple of one set of l1.ways lines ({})", format_size(one_set)));
  require(c.l1.size >= largest_carveout + c.l1.reserved + one_set,
          {"l1.size", "l1.ways", "l1.reserved", "l1.carveout", "l1.adaptive_carveout", "shared.carveouts"},
          fmt::format("l1.size must hold the largest carve-out ({}; see shared.carveouts and l1.carveout), l1.reserved "
                      "({}) and one set of l1.ways lines ({})",
                      format_size(largest_carveout), format_size(c.l1.reserved), format_size(one_set)));
  require(c.shared.max_per_sm() >= c.shared.reserved_per_block, {"shared.carveouts", "shared.reserved_per_block"},
          "shared.reserved_per_block is more than the largest of shared.carveouts");
  require(std::has_single_bit(c.shared.banks), {"shared.banks"}, "shared.banks must be a power of two");

  const Bytes one_set_each = Bytes{c.l2_slices()} * c.l2.ways * line_bytes;
  require(c.l2.size >= one_set_each, {"l2.size", "l2.ways", "l2.slices_per_channel", "dram.channels"},
          fmt::format("l2.size must be at least {}: one set of l2.ways lines in each of {} slices",
                      format_size(one_set_each), c.l2_slices()));
  require(c.l2.ways >= c.l2.partitions, {"l2.partitions", "l2.ways"},
          "with two l2.partitions, l2.ways must be at least 2: a copy may not take a set's last way");
  require(std::has_single_bit(c.l2.fetch_bytes), {"l2.fetch_bytes"}, "l2.fetch_bytes must be 32, 64 or 128");
  require(std::has_single_bit(c.constant.fetch_bytes), {"constant.fetch_bytes"},
          "constant.fetch_bytes must be 128, 256 or 512");
  for (const auto& [key, value] : {std::pair<std::string, Bytes>{"tlb.page_bytes", c.tlb.page_bytes},
                                   {"tlb.host_page_bytes", c.tlb.host_page_bytes},
                                   {"tlb.entry_pages", c.tlb.entry_pages},
                                   {"managed.page_bytes", c.managed.page_bytes},
                                   {"managed.block_bytes", c.managed.block_bytes}})
    require(std::has_single_bit(value), {key}, key + " must be a power of two");
  require(c.managed.page_bytes <= c.managed.block_bytes, {"managed.page_bytes", "managed.block_bytes"},
          "managed.page_bytes must be at most managed.block_bytes");
  require(c.managed.capacity == 0 || c.managed.capacity >= c.managed.block_bytes,
          {"managed.capacity", "managed.block_bytes"}, "managed.capacity must be 0, or at least managed.block_bytes");
  require(std::has_single_bit(c.dram.row_bytes), {"dram.row_bytes"}, "dram.row_bytes must be a power of two");
  require(c.dram.refresh_ns * 2 <= c.dram.refresh_interval_ns, {"dram.refresh_ns", "dram.refresh_interval_ns"},
          "dram.refresh_ns must be at most half of dram.refresh_interval_ns");
}

GpuConfig Draft::finish(std::string name) && {
  SmConfig& sm = config_.sm;
  require(sm.max_warps % sm.schedulers == 0 && sm.max_warps / sm.schedulers <= max_warps_per_scheduler,
          {"sm.max_warps", "sm.schedulers"},
          fmt::format("sm.max_warps ({}) must divide evenly among sm.schedulers ({}), with at most {} for each",
                      sm.max_warps, sm.schedulers, max_warps_per_scheduler));
  check_units();
  check_memories();
  // A chip cut down to a few SMs needs no other change.
  sm.clusters = std::min(sm.clusters, sm.count);
  // A card that has been changed is no longer the one that was measured.
  if (origins_["device.validated"].where.file != last_source_) config_.device.validated = false;
  if (!config_.device.validated) config_.device.cycle_error_percent = 0;
  config_.name = std::move(name);
  return std::move(config_);
}

}  // namespace warpsight::config
