// GPGPU-Sim's options for the chip's shape, its clocks and its SMs.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/config/gpgpusim/defaults.h"
#include "engine/config/gpgpusim/importer.h"
#include "engine/config/gpgpusim/values.h"
#include "support/text.h"

namespace warpsight::config::gpgpusim {
namespace {

/// One kind of GPGPU-Sim's execution units, and ours that stand for it.
struct UnitKind {
  std::vector<std::string> ours;
  std::string count;
  std::string ptx_latency, ptx_interval;
  std::string trace;
  std::string stand_in;  ///< The count of the units that do its work if it has none.
};

std::vector<UnitKind> unit_kinds() {
  const auto kind = [](std::vector<std::string> ours, const std::string& count, const std::string& ptx,
                       const std::string& trace, const std::string& stand_in = "") {
    return UnitKind{std::move(ours),
                    "gpgpu_num_" + count + "_units",
                    "ptx_opcode_latency_" + (ptx == "tensor" ? "tesnor" : ptx),  // So GPGPU-Sim spells it.
                    "ptx_opcode_initiation_" + ptx,
                    "trace_opcode_latency_initiation_" + trace,
                    stand_in};
  };
  return {kind({"alu", "imad"}, "int", "int", "int", "gpgpu_num_sp_units"), kind({"fp32"}, "sp", "fp", "sp"),
          kind({"fp64"}, "dp", "dp", "dp", "gpgpu_num_sfu_units"), kind({"sfu"}, "sfu", "sfu", "sfu"),
          kind({"tensor", "tensor_step"}, "tensor_core", "tensor", "tensor")};
}

}  // namespace

void Importer::import_chip() {
  const GpuConfig& config = draft_.so_far();
  if (changed({"gpgpu_compute_capability_major", "gpgpu_compute_capability_minor"})) {
    const unsigned major = config.device.architecture / 10, minor = config.device.architecture % 10;
    set("device.architecture",
        integer_or("gpgpu_compute_capability_major", major) * 10 + integer_or("gpgpu_compute_capability_minor", minor));
  }
  if (changed({"gpgpu_n_clusters", "gpgpu_n_cores_per_cluster"})) {
    // GPGPU-Sim's clusters are not GPCs. Ours keep their size, so that the crossbar grows with the chip.
    const double sms_in_gpc = ceil_div(config.sm.count, config.sm.clusters);
    set("sm.count", integer_or("gpgpu_n_clusters", config.sm.count) * integer_or("gpgpu_n_cores_per_cluster", 1));
    set("sm.clusters", std::ceil(config.sm.count / sms_in_gpc));
  }
  if (changed({"gpgpu_clock_domains"})) {
    const std::vector<double> mhz = numbers(get("gpgpu_clock_domains"), ':', 4, "CORE:NETWORK:L2:DRAM, in MHz");
    set("clock.core_mhz", mhz[0]);
    set("clock.tensor_share", 1.0);
    set("clock.l2_mhz", mhz[2]);
    set("clock.dram_mhz", mhz[3]);
  }
  if (changed({"gpgpu_shader_core_pipeline"})) {
    constexpr std::string_view form = "THREADS:32, since a warp has 32 threads";
    const std::vector<double> sizes = numbers(get("gpgpu_shader_core_pipeline"), ':', 2, form);
    if (sizes[1] != warp_size) refuse(get("gpgpu_shader_core_pipeline"), form);
    set("sm.max_warps", sizes[0] / warp_size);
  }
  copy_integer("gpgpu_shader_cta", "sm.max_blocks");
  copy_integer("gpgpu_shader_registers", "sm.registers");
  copy_integer("gpgpu_num_sched_per_core", "sm.schedulers");
  if (changed({"gpgpu_num_sched_per_core", "gpgpu_shader_core_pipeline"})) fit_warps_to_schedulers();
  copy_integer("gpgpu_kernel_launch_latency", "launch.kernel_latency");
  copy_integer("gpgpu_tb_launch_latency", "launch.block_latency");
  if (changed({"gpgpu_max_concurrent_kernel"})) {
    constexpr double most_kernels = 128;
    const double kernels = integer(get("gpgpu_max_concurrent_kernel"));
    set("launch.max_kernels", std::min(kernels, most_kernels));
    if (kernels > most_kernels) adjust("at most 128 kernels run at once");
  }
}

void Importer::fit_warps_to_schedulers() {
  const SmConfig& sm = draft_.so_far().sm;
  if (const unsigned fewest = ceil_div(sm.max_warps, max_warps_per_scheduler); sm.schedulers < fewest) {
    set("sm.schedulers", static_cast<double>(fewest));
    adjust(fmt::format("a scheduler has at most {} warps, so there are {}", max_warps_per_scheduler, fewest));
  }
  if (const unsigned odd = sm.max_warps % sm.schedulers; odd != 0 && odd < sm.max_warps) {
    set("sm.max_warps", static_cast<double>(sm.max_warps - odd));
    adjust(fmt::format("each scheduler has as many warps, so an SM has {}", sm.max_warps));
  }
}

void Importer::import_scheduler() {
  if (!changed({"gpgpu_scheduler"})) return;
  constexpr std::string_view form =
      "lrr, rrr, gto, old, two_level_active:WARPS:INNER:OUTER or warp_limiting:POLICY:WARPS";
  const Option& option = get("gpgpu_scheduler");
  const std::vector<std::string> parts = split(lowercase(option.value), ':');
  const auto warps = [&](std::size_t index) {
    if (index >= parts.size()) refuse(option, form);
    return std::min<double>(integer({option.name, parts[index], option.where}), max_warps_per_scheduler);
  };
  if (parts[0] == "lrr" || parts[0] == "rrr") {
    set("sm.scheduler", "lrr");
  } else if (parts[0] == "gto") {
    set("sm.scheduler", "gto");
  } else if (parts[0] == "old") {
    set("sm.scheduler", "oldest");
  } else if (parts[0] == "two_level_active") {
    set("sm.scheduler", "two_level");
    set("policies.two_level.active_warps", warps(1));
  } else if (parts[0] == "warp_limiting") {
    set("sm.scheduler", "warp_limiting");
    set("policies.warp_limiting.warps", warps(2));
  } else {
    refuse(option, form);
  }
}

void Importer::import_units() {
  const SmConfig& sm = draft_.so_far().sm;
  const auto set_all = [&](const std::vector<std::string>& units, const char* key, double cycles) {
    for (const std::string& unit : units) {
      if (std::ranges::count(sm.units, unit, &UnitConfig::name) != 0) set("sm.units." + unit + '.' + key, cycles);
    }
  };
  // Each of our sub-cores has one unit of a kind, so an SM with fewer gets slower ones.
  const auto spread = [&](double interval, double units) {
    return units == 0 ? interval : std::max(1.0, std::round(interval * sm.schedulers / units));
  };
  const auto timing = [&](const std::string& name) { return numbers(get(name), ',', 2, "LATENCY,INITIATION"); };
  const auto first = [&](const std::string& name) { return numbers(get(name), ',', 1, "a list of cycles").front(); };

  for (const UnitKind& kind : unit_kinds()) {
    // With no units of their own, integers go to GPGPU-Sim's SP units, and doubles to its SFUs.
    const double own_units = integer_or(kind.count, 0);
    const double units = own_units != 0 || kind.stand_in.empty() ? own_units : integer_or(kind.stand_in, 0);
    if (changed({kind.count}) && find(kind.ptx_interval) == nullptr && find(kind.trace) == nullptr) {
      const Default& assumed = *std::ranges::find(defaults(), kind.ptx_interval, &Default::name);
      give({assumed.name, assumed.value, get(kind.count).where});
    }
    if (changed({kind.ptx_latency})) set_all(kind.ours, "latency", first(kind.ptx_latency));
    if (changed({kind.ptx_interval, kind.count}) && find(kind.ptx_interval) != nullptr) {
      set_all(kind.ours, "interval", spread(first(kind.ptx_interval), units));
    }
    if (changed({kind.trace})) set_all(kind.ours, "latency", timing(kind.trace)[0]);
    if (changed({kind.trace, kind.count}) && find(kind.trace) != nullptr) {
      set_all(kind.ours, "interval", spread(timing(kind.trace)[1], units));
    }
  }

  // Accel-Sim's opcode tables fix what each number is for, whatever the unit is called.
  const std::vector<std::string> specialized[] = {{"branch"}, {"texture"}, {"tensor", "tensor_step"}, {"uniform"}};
  for (std::size_t index = 0; index < std::size(specialized); ++index) {
    const std::string unit = "specialized_unit_" + std::to_string(index + 1);
    const std::string trace = "trace_opcode_latency_initiation_spec_op_" + std::to_string(index + 1);
    if (!changed({trace, unit}) || find(trace) == nullptr) continue;
    double units = 0;
    if (const Option* declared = find(unit)) {
      const std::vector<std::string> parts = split(declared->value, ',');
      if (parts.size() < 2) refuse(*declared, "ENABLED,UNITS,MAX_LATENCY,ISSUE_WIDTH,EXECUTE_WIDTH,NAME");
      if (parts[0] == "0") continue;
      units = integer({declared->name, parts[1], declared->where});
    }
    set_all(specialized[index], "latency", timing(trace)[0]);
    set_all(specialized[index], "interval", spread(timing(trace)[1], units));
  }
}

}  // namespace warpsight::config::gpgpusim
