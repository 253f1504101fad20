#include "logformat/import/keys.h"

namespace warpsight::log {
namespace {

constexpr auto listed = KeyMeaning::Shape::List;
constexpr auto per_sm = KeyMeaning::Shape::PerSm;
constexpr auto per_channel = KeyMeaning::Shape::PerChannel;
constexpr auto per_bank = KeyMeaning::Shape::PerBank;
constexpr auto in_interval = KeyMeaning::Span::Interval;
constexpr auto in_run = KeyMeaning::Span::Run;
constexpr auto in_kernel = KeyMeaning::Span::Kernel;
constexpr auto as_level = KeyMeaning::Span::Level;

constexpr KeyMeaning known_keys[] = {
    {"cflog", KeyMeaning::Shape::LinesOfSm, in_interval, "weight",
     "Where threads were: about the square of each warp instruction's lanes, plus 1 a thread"},
    {"globalcyclecount", listed, in_kernel, "cycles", "Core cycles"},
    {"globalinsncount", listed, in_kernel, "instructions", "Thread instructions, up to each kernel's last sample"},
    {"globaltotinsncount", listed, in_run, "instructions",
     "Thread instructions of a kernel, booked when the next one starts"},
    {"shaderinsncount", per_sm, in_run, "instructions", "Thread instructions, usually 32 for each warp instruction"},
    {"shaderwarpinsncount", per_sm, in_run, "instructions", "Warp instructions"},
    {"shaderwarpdiv", per_sm, in_run, "splits", "Warps that diverged"},
    {"shdrctacount", per_sm, as_level, "blocks", "Resident blocks at the sample's end"},
    {"ctas_completed", listed, in_interval, "blocks", "Blocks that finished"},
    {"warpdivergencebreakdown", listed, in_interval, "slots",
     "Scheduler cycles by outcome or lanes issued, as a mean over SMs",
     "no_instruction operands pipeline_busy 1-4 5-8 9-12 13-16 17-20 21-24 25-28 29-32"},
    {"warpissueslotbreakdown", listed, in_interval, "instructions", "Issues of one SM, by warp slot"},
    {"warpissuedynamicidbreakdown", listed, in_interval, "instructions",
     "Issues of one SM, by the warps' launch order in groups of 32"},
    {"gpgpu_n_shmem_bkconflict", listed, in_run, "stalls", "Cycles stalled on a shared-memory bank"},
    {"gpgpu_n_l1cache_bkconflict", listed, in_run, "stalls", "Cycles stalled on an L1 bank"},
    {"ltworeadhit", listed, in_interval, "accesses", "L2 reads that hit, without those on a pending fill"},
    {"ltworeadmiss", listed, in_interval, "accesses", "L2 reads that missed"},
    {"ltwowritehit", listed, in_interval, "accesses", "L2 writes that hit, without those on a pending fill"},
    {"ltwowritemiss", listed, in_interval, "accesses", "L2 writes that missed"},
    {"averagemflatency", listed, as_level, "cycles", "Mean latency of a memory request, over the run so far"},
    {"dramncmd", per_channel, in_interval, "DRAM cycles", "Cycles of the DRAM clock"},
    {"dramcmd", per_channel, in_interval, "DRAM cycles", "Cycles of the DRAM clock"},
    {"dramnop", per_channel, in_interval, "DRAM cycles", "DRAM cycles with no command"},
    {"dramnact", per_channel, in_interval, "commands", "Row activations"},
    {"dramnpre", per_channel, in_interval, "commands", "Precharges"},
    {"dramnreq", per_channel, in_interval, "requests", "Requests received"},
    {"dramavemrqs", per_channel, as_level, "requests", "Mean length of the request queue"},
    {"drammaxmrqs", per_channel, as_level, "requests", "Greatest length of the request queue"},
    {"dramutil", per_channel, as_level, "%",
     "Share of all cycles with the data bus busy; the chip's is the sum over channels"},
    {"drameff", per_channel, as_level, "%",
     "Share of non-idle cycles with the data bus busy; the chip's is the sum over channels"},
    {"dramglobal_acc_r", per_bank, in_run, "bursts", "Global reads, by bank"},
    {"dramglobal_acc_w", per_bank, in_run, "bursts", "Global writes, by bank, without L2's write-backs"},
    {"dramlocal_acc_r", per_bank, in_run, "bursts", "Local reads, by bank"},
    {"dramlocal_acc_w", per_bank, in_run, "bursts", "Local writes, by bank, without L2's write-backs"},
    {"dramconst_acc_r", per_bank, in_run, "bursts", "Constant reads, by bank"},
    {"dramtexture_acc_r", per_bank, in_run, "bursts", "Texture reads, by bank"},
    {"ldmemlatdist", listed, as_level, "cycles", "Mean time that a load took to reach each stage"},
    {"stmemlatdist", listed, as_level, "cycles", "Mean time that a store took to reach each stage"},
    {"gpucompletedthreads", listed, in_kernel, "threads", "Threads that finished"},
};

}  // namespace

const KeyMeaning& meaning_of(std::string_view lower_case_name) {
  static constexpr KeyMeaning unknown;
  for (const KeyMeaning& key : known_keys) {
    if (key.name == lower_case_name) return key;
  }
  return unknown;
}

}  // namespace warpsight::log
