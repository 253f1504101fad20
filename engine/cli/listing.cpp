#include <fmt/core.h>

#include "engine/cli/command.h"
#include "engine/config/load.h"
#include "engine/lower/lower.h"
#include "support/error.h"

namespace warpsight::cli {
namespace {

class ListingCommand final : public Command {
 public:
  Syntax syntax() override {
    return {.options = {{"PTX", "", &path_, "A PTX file, such as `nvcc -ptx -lineinfo` writes", true},
                        {"KERNEL", "", &wanted_, "Only the kernels whose name contains this"},
                        {"--gpu", "NAME|FILE", &gpus_, "The GPU whose assembler is imitated (default h100)"},
                        {"--set", "KEY=VALUE", &overrides_, "Override one setting, such as lower.optimize=false"},
                        {"--registers", "N", &registers_, "The real assembler's count for each thread, if known"}},
            .examples = {"warpsight listing spmv.ptx", "warpsight listing --gpu a100 kernels.ptx reduce"}};
  }

  int run() override {
    constexpr std::uint64_t most_registers = 255;
    if (registers_ && (*registers_ == 0 || *registers_ > most_registers))
      throw InputError("--registers must be 1 to 255");
    const config::GpuConfig gpu = config::load(gpus_, overrides_);
    const lower::Options options{gpu.lower.optimize, gpu.device.architecture, registers_};
    const ptx::Module module = ptx::parse_file(path_);
    bool found = false;
    for (const std::string& name : module.kernel_names()) {
      if (name.find(wanted_) == std::string::npos) continue;
      fmt::print("{}{}", found ? "\n" : "", lower::listing(lower::lower_kernel(module, name, options)));
      found = true;
    }
    if (!found)
      throw InputError({path_}, "there is no kernel" + (wanted_.empty() ? "" : " whose name contains " + wanted_));
    return exit_success;
  }

 private:
  std::string path_, wanted_;
  std::vector<std::string> gpus_, overrides_;
  std::optional<std::uint64_t> registers_;
};

const Registration<ListingCommand> listing_registration{"listing",
                                                        "Print the machine instructions that PTX is lowered to"};

}  // namespace
}  // namespace warpsight::cli
