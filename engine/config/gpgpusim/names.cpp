#include "engine/config/gpgpusim/names.h"

#include <algorithm>
#include <cctype>

#include "engine/config/gpgpusim/values.h"
#include "support/text.h"

namespace warpsight::config::gpgpusim {
namespace {

struct InertOptions {
  std::string_view topic;
  std::string_view patterns;  ///< Names, or their beginnings and a star.
};

constexpr InertOptions inert_options[] = {
    {"register banks",
     "gpgpu_operand_collector_* gpgpu_enable_specialized_operand_collector gpgpu_opndcoll_model gpgpu_num_reg_banks "
     "gpgpu_reg_bank_use_warp_id gpgpu_reg_file_port_throughput"},
    {"pipelines",
     "gpgpu_clock_gated_lanes gpgpu_dual_issue_diff_exec_units gpgpu_inst_fetch_throughput "
     "gpgpu_mem_unit_ports gpgpu_num_mem_units gpgpu_simt_core_sim_order gpgpu_clock_gated_reg_file "
     "gpgpu_pipeline_widths gpgpu_simd_model gpgpu_sub_core_model "
     "gpgpu_tensor_core_avail"},
    {"cache details",
     "gpgpu_cache:dl1pref* gpgpu_shmem_size_pref* gpgpu_l1_banks_* gpgpu_local_mem_map gpgpu_coalesce_arch "
     "gpgpu_l1_cache_write_ratio gpgpu_lrc_max_entries "
     "gpgpu_shmem_limited_broadcast gpgpu_shmem_sizedefault "
     "gpgpu_shmem_warp_parts gpgpu_tex_cache:l1"},
    {"network",
     "icnt_* inct_* arbiter_algo inter_* network_mode gpgpu_chiplet_interleave gpgpu_n_cluster_ejection_buffer_size "
     "gpgpu_n_ldst_response_buffer_size"},
    {"DRAM details",
     "dram_bnk* dram_dual_bus_interface dram_seperate_write_queue_enable "
     "dram_write_queue_size gpgpu_dram_partition_queues gpgpu_dram_return_queue_size "
     "gpgpu_mem_address_mask"},
    {"limits",
     "gpgpu_deadlock_detect gpgpu_heap_size_limit gpgpu_ignore_resources_limitation gpgpu_num_cta_barriers "
     "gpgpu_cdp_enabled cdp_latency "
     "checkpoint_* resume_* gpgpu_occupancy_sm_number gpgpu_registers_per_block "
     "gpgpu_runtime_pending_launch_count_limit "
     "gpgpu_runtime_sync_depth_limit gpgpu_shmem_per_block gpgpu_stack_size_limit"},
    {"PTX", "gpgpu_ptx_* keep save_embedded_ptx"},
    {"statistics",
     "visualizer_* enable_ptx_file_line_stats gpgpu_memlatency_stat gpgpu_runtime_stat gpgpu_cflog_interval "
     "gpgpu_warp_issue_shader gpgpu_warpdistro_shader liveness_message_freq ptx_line_stats_filename trace_enabled "
     "trace_components trace_sampling_*"},
    {"power", "power_* accelwattch_* gpuwattch_* steady_* hw_perf_* aggregate_power_stats n_regfile_gating_group"}};

}  // namespace

std::string current_name(std::string_view written) {
  const std::string name = lowercase(written);
  for (const std::string_view gained_its_prefix :
       {"gmem_skip_l1d", "l1_latency", "l1_banks", "smem_latency", "memory_partition_indexing", "perf_sim_memcpy",
        "adaptive_cache_config", "perfect_inst_const_cache", "simple_dram_model", "sub_core_model", "mem_unit_ports",
        "enable_specialized_operand_collector", "inst_fetch_throughput", "reg_file_port_throughput"}) {
    if (name == gained_its_prefix) return "gpgpu_" + name;
  }
  constexpr std::pair<std::string_view, const char*> renamed[] = {
      {"rop_latency", "gpgpu_l2_rop_latency"},
      {"gpgpu_no_dl1", "gpgpu_gmem_skip_l1d"},
      {"adaptive_volta_cache_config", "gpgpu_adaptive_cache_config"},
      {"adpative_volta_cache_config", "gpgpu_adaptive_cache_config"},
      {"gpgpu_dram_sched_queue_size", "gpgpu_frfcfs_dram_sched_queue_size"},
      {"dual_bus_interface", "dram_dual_bus_interface"}};
  for (const auto& [old_name, new_name] : renamed) {
    if (name == old_name) return new_name;
  }
  return name;
}

bool is_option_name(std::string_view key) {
  constexpr std::string_view prefixes[] = {"-", "gpgpu_", "ptx_opcode_", "trace_opcode_", "specialized_unit_", "dram_"};
  return std::ranges::any_of(prefixes, [&](std::string_view start) { return key.starts_with(start); }) ||
         !inert_topic(key).empty() || current_name(key) != key;
}

std::string_view inert_topic(std::string_view name) {
  if (!std::ranges::all_of(name, [](unsigned char letter) { return std::isgraph(letter) != 0; })) return {};
  for (const InertOptions& options : inert_options) {
    for (const std::string& pattern : split(options.patterns, ' ')) {
      if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern) {
        return options.topic;
      }
    }
  }
  return {};
}

}  // namespace warpsight::config::gpgpusim
