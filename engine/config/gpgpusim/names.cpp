#include "engine/config/gpgpusim/names.h"

#include <algorithm>
#include <map>

#include "support/text.h"

namespace warpsight::config::gpgpusim {
namespace {

constexpr std::string_view inert_families[] = {"gpgpu_ptx_",
                                               "gpgpu_operand_collector_",
                                               "gpgpu_runtime_",
                                               "gpgpu_cache:dl1pref",
                                               "gpgpu_shmem_size_pref",
                                               "icnt_",
                                               "inter_",
                                               "dram_bnk",
                                               "visualizer_",
                                               "power_",
                                               "accelwattch_"};

constexpr std::string_view inert_options =
    " dram_dual_bus_interface dram_seperate_write_queue_enable dram_write_queue_size enable_ptx_file_line_stats"
    " gpgpu_cache:dl2_texture_only gpgpu_chiplet_interleave gpgpu_clock_gated_lanes gpgpu_coalesce_arch"
    " gpgpu_concurrent_kernel_sm gpgpu_deadlock_detect gpgpu_dram_burst_length gpgpu_dram_partition_queues"
    " gpgpu_dram_return_queue_size gpgpu_dual_issue_diff_exec_units gpgpu_enable_specialized_operand_collector"
    " gpgpu_flush_l1_cache gpgpu_flush_l2_cache gpgpu_heap_size_limit gpgpu_ignore_resources_limitation"
    " gpgpu_inst_fetch_throughput gpgpu_l1_cache_write_ratio gpgpu_lrc_max_entries gpgpu_max_cta gpgpu_max_cycle"
    " gpgpu_max_insn gpgpu_max_insn_issue_per_warp gpgpu_mem_address_mask gpgpu_memlatency_stat"
    " gpgpu_n_cluster_ejection_buffer_size gpgpu_n_ldst_response_buffer_size gpgpu_num_reg_banks"
    " gpgpu_occupancy_sm_number gpgpu_opndcoll_model gpgpu_perf_sim_memcpy gpgpu_perfect_inst_const_cache"
    " gpgpu_perfect_mem gpgpu_pipeline_widths gpgpu_reg_file_port_throughput gpgpu_registers_per_block"
    " gpgpu_shmem_limited_broadcast gpgpu_shmem_per_block gpgpu_shmem_sizedefault gpgpu_shmem_warp_parts"
    " gpgpu_simd_model gpgpu_simple_dram_model gpgpu_stack_size_limit gpgpu_sub_core_model gpgpu_tensor_core_avail"
    " gpgpu_tex_cache:l1 network_mode ";

std::string_view family_of(std::string_view name) {
  for (const std::string_view family : inert_families) {
    if (name.starts_with(family)) return family;
  }
  return {};
}

}  // namespace

bool is_option_name(std::string_view key) {
  constexpr std::string_view prefixes[] = {"-", "gpgpu_", "ptx_opcode_", "trace_opcode_", "specialized_unit_", "dram_"};
  return is_inert(key) || std::ranges::any_of(prefixes, [&](std::string_view start) { return key.starts_with(start); });
}

bool is_inert(std::string_view name) {
  return !family_of(name).empty() || inert_options.find(' ' + std::string(name) + ' ') != std::string_view::npos;
}

std::string summarize(const std::vector<std::string>& names) {
  std::map<std::string_view, unsigned> members;
  for (const std::string& name : names) ++members[family_of(name)];
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    const std::string_view family = family_of(name);
    const std::string text = family.empty() || members[family] == 1 ? name : std::string(family) + '*';
    if (shown.empty() || shown.back() != text) shown.push_back(text);
  }
  return join(shown, " ");
}

}  // namespace warpsight::config::gpgpusim
