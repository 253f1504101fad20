#include "engine/config/gpgpusim/names.h"

#include <algorithm>
#include <cctype>

#include "engine/config/gpgpusim/values.h"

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
     "gpgpu_clock_gated_lanes gpgpu_concurrent_kernel_sm gpgpu_dual_issue_diff_exec_units gpgpu_inst_fetch_throughput "
     "gpgpu_max_insn_issue_per_warp gpgpu_pipeline_widths gpgpu_simd_model gpgpu_sub_core_model "
     "gpgpu_tensor_core_avail"},
    {"cache details",
     "gpgpu_cache:dl1pref* gpgpu_shmem_size_pref* gpgpu_cache:dl2_texture_only gpgpu_coalesce_arch "
     "gpgpu_flush_l1_cache gpgpu_flush_l2_cache gpgpu_l1_cache_write_ratio gpgpu_lrc_max_entries gpgpu_perf_sim_memcpy "
     "gpgpu_perfect_inst_const_cache gpgpu_perfect_mem gpgpu_shmem_limited_broadcast gpgpu_shmem_sizedefault "
     "gpgpu_shmem_warp_parts gpgpu_tex_cache:l1"},
    {"network",
     "icnt_* inter_* network_mode gpgpu_chiplet_interleave gpgpu_n_cluster_ejection_buffer_size "
     "gpgpu_n_ldst_response_buffer_size"},
    {"DRAM details",
     "dram_bnk* dram_dual_bus_interface dram_elimnate_rw_turnaround dram_seperate_write_queue_enable "
     "dram_write_queue_size gpgpu_dram_burst_length gpgpu_dram_partition_queues gpgpu_dram_return_queue_size "
     "gpgpu_mem_address_mask gpgpu_simple_dram_model"},
    {"limits",
     "gpgpu_deadlock_detect gpgpu_heap_size_limit gpgpu_ignore_resources_limitation gpgpu_max_cta gpgpu_max_cycle "
     "gpgpu_max_insn gpgpu_occupancy_sm_number gpgpu_registers_per_block gpgpu_runtime_pending_launch_count_limit "
     "gpgpu_runtime_sync_depth_limit gpgpu_shmem_per_block gpgpu_stack_size_limit"},
    {"PTX", "gpgpu_ptx_*"},
    {"statistics", "visualizer_* enable_ptx_file_line_stats gpgpu_memlatency_stat gpgpu_runtime_stat"},
    {"power", "power_* accelwattch_*"}};

}  // namespace

bool is_option_name(std::string_view key) {
  constexpr std::string_view prefixes[] = {"-", "gpgpu_", "ptx_opcode_", "trace_opcode_", "specialized_unit_", "dram_"};
  return std::ranges::any_of(prefixes, [&](std::string_view start) { return key.starts_with(start); }) ||
         !inert_topic(key).empty();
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
