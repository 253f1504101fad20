#include "engine/config/gpgpusim/defaults.h"

namespace warpsight::config::gpgpusim {

std::span<const Default> defaults() {
  // Of a list of opcodes' times, only the first is used.
  static constexpr Default all[] = {{"gpgpu_compute_capability_major", "7"},
                                    {"gpgpu_compute_capability_minor", "0"},
                                    {"gpgpu_n_cores_per_cluster", "3"},
                                    {"gpgpu_clock_domains", "500:2000:2000:2000"},
                                    {"gpgpu_shader_core_pipeline", "1024:32"},
                                    {"gpgpu_shader_cta", "32"},
                                    {"gpgpu_shader_registers", "8192"},
                                    {"gpgpu_num_sched_per_core", "1"},
                                    {"gpgpu_scheduler", "gto"},
                                    {"gpgpu_kernel_launch_latency", "0"},
                                    {"gpgpu_tb_launch_latency", "0"},
                                    {"gpgpu_max_concurrent_kernel", "32"},
                                    {"gpgpu_num_sp_units", "1"},
                                    {"gpgpu_num_sfu_units", "1"},
                                    {"gpgpu_num_int_units", "0"},
                                    {"gpgpu_num_dp_units", "0"},
                                    {"gpgpu_num_tensor_core_units", "0"},
                                    {"ptx_opcode_latency_int", "1"},
                                    {"ptx_opcode_latency_fp", "1"},
                                    {"ptx_opcode_latency_dp", "8"},
                                    {"ptx_opcode_latency_sfu", "8"},
                                    {"ptx_opcode_latency_tesnor", "64"},
                                    {"ptx_opcode_initiation_int", "1"},
                                    {"ptx_opcode_initiation_fp", "1"},
                                    {"ptx_opcode_initiation_dp", "8"},
                                    {"ptx_opcode_initiation_sfu", "8"},
                                    {"ptx_opcode_initiation_tensor", "64"},
                                    {"gpgpu_adaptive_cache_config", "0"},
                                    {"gpgpu_cache:dl1", "none"},
                                    {"gpgpu_gmem_skip_l1d", "0"},
                                    {"gpgpu_l1_latency", "1"},
                                    {"gpgpu_l1_banks", "1"},
                                    {"gpgpu_shmem_size", "16384"},
                                    {"gpgpu_smem_latency", "3"},
                                    {"gpgpu_shmem_num_banks", "16"},
                                    {"gpgpu_cache:il1", "4:256:4,L:R:f:N,A:2:32,4"},
                                    {"gpgpu_const_cache:l1", "64:64:2,L:R:f:N,A:2:32,4"},
                                    {"gpgpu_n_sub_partition_per_mchannel", "1"},
                                    {"gpgpu_l2_rop_latency", "85"},
                                    {"gpgpu_lrc_enabled", "0"},
                                    {"gpgpu_n_chiplet_partition", "1"},
                                    {"gpgpu_n_mem_per_ctrlr", "1"},
                                    {"gpgpu_dram_buswidth", "4"},
                                    {"dram_data_command_freq_ratio", "2"},
                                    {"gpgpu_dram_timing_opt", "4:2:8:12:21:13:34:9:4:5:13:1:0:0"},
                                    {"dram_latency", "30"},
                                    {"gpgpu_dram_scheduler", "1"},
                                    {"gpgpu_frfcfs_dram_sched_queue_size", "0"},
                                    {"gpgpu_memory_partition_indexing", "0"}};
  return all;
}

}  // namespace warpsight::config::gpgpusim
