#include "engine/config/gpgpusim/importer.h"

#include <fmt/core.h>

#include "engine/config/gpgpusim/defaults.h"
#include "engine/config/gpgpusim/names.h"
#include "engine/config/gpgpusim/values.h"
#include "support/text.h"

namespace warpsight::config::gpgpusim {
namespace {

const Option* last_named(const std::vector<Option>& options, std::string_view name) {
  const Option* last = nullptr;
  for (const Option& option : options) last = current_name(option.name) == name ? &option : last;
  return last;
}

}  // namespace

bool describes_a_whole_chip(const std::vector<Option>& options) {
  return (last_named(options, "gpgpu_n_clusters") != nullptr || last_named(options, "gpgpu_n_shader") != nullptr) &&
         last_named(options, "gpgpu_n_mem") != nullptr && last_named(options, "gpgpu_cache:dl2") != nullptr;
}

std::optional<std::string> base_preset(const std::vector<Option>& options) {
  const Option* major = last_named(options, "gpgpu_compute_capability_major");
  const Option* minor = last_named(options, "gpgpu_compute_capability_minor");
  if (major == nullptr && !describes_a_whole_chip(options)) return std::nullopt;
  const double capability = (major == nullptr ? 7 : integer(*major)) * 10 + (minor == nullptr ? 0 : integer(*minor));
  constexpr std::pair<double, const char*> oldest_first[] = {
      {70, "titanx"}, {75, "v100"}, {80, "rtx2060"}, {86, "a100"}, {90, "rtx3070"}};
  for (const auto& [next_generation, preset] : oldest_first) {
    if (capability < next_generation) return preset;
  }
  return "h100";
}

void Importer::give(const Option& option) {
  const std::string name = current_name(option.name);
  // GPGPU-Sim 2 had no clusters.
  if (name == "gpgpu_n_shader") {
    given_["gpgpu_n_clusters"] = {option};
    given_["gpgpu_n_cores_per_cluster"] = {{option.name, "1", option.where}};
  } else {
    given_[name] = {option};
  }
}

void Importer::adjust(const std::string& difference) {
  adjustments_.push_back(fmt::format("-{} cannot be met in full: {}", blamed_->name, difference));
}

void Importer::apply(const std::vector<Option>& options) {
  if (describes_a_whole_chip(options)) {
    for (const Default& assumed : defaults()) give({assumed.name, assumed.value, {options.front().where.file}});
  }
  for (const Option& option : options) give(option);
  import_chip();
  import_scheduler();
  import_units();
  import_l1_size();
  import_l1();
  import_l2();
  import_dram();
  import_addresses();
  for (auto& entry : given_) entry.second.fresh = false;
}

void Importer::apply_strictly(const Option& option) {
  apply({option});
  const std::string name = current_name(option.name);
  if (understood_.contains(name) || describes_the_experiment(name) || !inert_topic(name).empty()) return;
  const std::vector<std::string> names(understood_.begin(), understood_.end());
  throw InputError(option.where, fmt::format("there is no setting or known GPGPU-Sim option \"{}\"{}", option.name,
                                             did_you_mean(name, names)));
}

ImportReport Importer::report() const {
  ImportReport options{.warnings = adjustments_};
  describe_experiment(options);
  for (const auto& entry : given_) {
    if (understood_.contains(entry.first) || describes_the_experiment(entry.first)) continue;
    (inert_topic(entry.first).empty() ? options.unknown : options.inert).push_back(entry.first);
  }
  return options;
}

bool Importer::changed(std::initializer_list<std::string> names) {
  const Option* fresh = nullptr;
  for (const std::string& name : names) {
    understood_.insert(name);
    const auto entry = given_.find(name);
    if (fresh == nullptr && entry != given_.end() && entry->second.fresh) fresh = &entry->second.option;
  }
  if (fresh != nullptr) blamed_ = fresh;
  return fresh != nullptr;
}

const Option* Importer::find(const std::string& name) const {
  const auto entry = given_.find(name);
  return entry == given_.end() ? nullptr : &entry->second.option;
}

double Importer::integer_or(const std::string& name, double fallback) const {
  const Option* option = find(name);
  return option == nullptr ? fallback : integer(*option);
}

void Importer::set(const std::string& key, const Value& value) {
  try {
    draft_.set(key, value, blamed_->where);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} (from -{})", error.what(), blamed_->name));
  }
}

void Importer::copy_integer(const std::string& name, const std::string& key) {
  if (changed({name})) set(key, integer(get(name)));
}

}  // namespace warpsight::config::gpgpusim
