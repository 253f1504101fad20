#include "support/options/run.h"

namespace warpsight {

Syntax RunArguments::syntax() {
  return {
      .options =
          {
              {"--gpu", "NAME|FILE", &gpus,
               "A preset (default h100), a GPU file or a gpgpusim.config; later ones override earlier ones"},
              {"--set", "KEY=VALUE", &settings, "Override one setting"},
              {"--seed", "N", &seed, "Moves what is arbitrary in the model, such as DRAM refresh (default 0)"},
              plugin_option(plugin_files),
              {"-o,--output", "LOG.h5", &log_path, "The log (default: TARGET's name + .h5, numbered if taken)"},
              {"--no-log", "", &no_log, "Write no log"},
              {"--threads", "N", &threads,
               "Host threads (default: one for each core, up to 16); never changes a result"},
              {"--sample-interval", "N", &sample_interval, "Cycles per sample (default 256)"},
              {"--log-budget", "SIZE", &log_budget, "The log gets coarser to stay near this size (default 2 GiB)"},
              {"--no-address-maps", "", &no_address_maps, "Do not record where in each buffer the traffic goes"},
              {"--cold-caches", "", &cold_caches, "Empty all caches before each launch, as the profiler does"},
              {"--functional", "", &functional, "Results only, with no timing"},
              {"--kernels", "LIST", &kernels, "Time only these launches: ids, spans such as 3-7, names, or range:NAME"},
              {"--estimate", "", &estimate, "Time a sample of the launches that are alike, and estimate the rest"},
              {"--ideal", "CHANGE[@FILE:LINE]", &ideals,
               "A what-if: take one cause of slowness away, such as coalesced@spmv.cu:18"},
              {"--ideal-in", "LIST", &ideal_launches, "The launches in which --ideal holds, as for --kernels"},
              {"--detail", "FROM:TO", &detail, "Also record each warp instruction and memory request in these cycles"},
              {"--max-cycles", "N", &max_cycles, "End at this cycle"},
              {"--max-instructions", "N", &max_instructions, "End after this many warp instructions"},
              {"--max-kernels", "N", &max_kernels, "End after this many launches"},
              {"--checkpoint-every", "N", &checkpoint_interval,
               "Write a checkpoint after so many cycles, or a time such as 10min, and when the run is stopped"},
              {"--resume", "LOG", &resumed_log,
               "Go on from the log's last checkpoint; TARGET and options may be left out"},
              {"--capture", "LIST=DIR", &captures,
               "Save these launches with their memory and caches, for `warpsight run DIR`; LIST is as for --kernels"},
              {"--report", "gpgpusim", &report, "Also print GPGPU-Sim's statistics lines after each kernel"},
              {"--check", "LIST", &checks,
               "Look harder for mistakes: all, none, or some of races, async, uninitialised, bounds, streams"},
              {"--suppress", "FILE", &suppression_files, "Reports to leave out, such as races that are meant"},
              {"--strict", "", &strict, "An overrun is a fault, and any report gives status 3"},
              {"--paused", "", &paused, "Wait at cycle 0 for `warpsight ctl` or the viewer"},
              {"--break", "CONDITION", &breaks,
               "Pause at a cycle, at `kernel ID` or `kernel NAME`, or when a formula holds"},
              {"--gui", "", &gui, "Open the viewer on the live log"},
              {"--quiet", "", &quiet, "No progress line or summary"},
              {"--save-to", "DIR", &save_folder, "Where a launch file's `save` arrays go (default: beside it)"},
              {"--nvcc", "FLAGS", &nvcc_flags, "More flags for compiling a .cu file"},
              allow_option(),
          },
      .examples = {"warpsight run -o add.h5 add.cu",
                   "warpsight run --set l2.size=25MiB --kernels 3-7 ./solver input.txt",
                   "warpsight run --max-cycles 10000 samples/tour/tour.toml"},
      .rest = &words,
      .rest_name = "TARGET [ARGS...]"};
}

SplitArguments RunArguments::split_recorded(std::span<const std::string> command) {
  if (command.size() < 2 || command[1] != "run") return {};
  return split_arguments(syntax(), command.subspan(2));
}

}  // namespace warpsight
