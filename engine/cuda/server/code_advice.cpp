#include "engine/cuda/server/code_advice.h"

#include <fmt/core.h>

#include <filesystem>

#include "support/text.h"

namespace warpsight::cuda {
namespace {

bool is_python(pid_t process) {
  std::error_code ignored;
  return is_python_interpreter(std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process), ignored));
}

/// Empty for a file that neither pip nor conda installed.
std::string package_holding(std::string_view file) {
  constexpr std::string_view packages = "-packages/";
  const std::size_t folder = file.rfind(packages);
  if (folder == std::string_view::npos) return "";
  file.remove_prefix(folder + packages.size());
  return std::string{file.substr(0, file.find_first_of("/."))};
}

std::string advice_for_python(const std::string& file, Target wanted) {
  const std::string package = package_holding(file);
  if (package == "torch" || std::filesystem::path{file}.filename().string().starts_with("libtorch"))
    return "Use a build of PyTorch from conda-forge, which has PTX; docs/pytorch.md says which, and how to install it";
  if (file.find(".so") == std::string::npos) {
    return "If it came from a cache that was filled outside Warpsight, move that cache away and run again. If the "
           "script compiles it, have it load the PTX in place of the cubin";
  }
  const std::string list = fmt::format("TORCH_CUDA_ARCH_LIST={}.{}+PTX", wanted.architecture / 10,
                                       Target{wanted.architecture % 10, wanted.features}.text());
  if (package.empty()) return "Build it again with PTX; for an extension of PyTorch, set " + list + " as you do";
  return fmt::format(
      "Do that step on the CPU, or build the package {} from source with PTX: `pip install --force-reinstall --no-deps "
      "--no-binary :all: NAME`, with {} if it extends PyTorch",
      package, list);
}

}  // namespace

bool is_python_interpreter(const std::filesystem::path& executable) {
  return executable.filename().string().starts_with("python");
}

InputError lacks_ptx(pid_t process, const std::string& file, const Builds& builds, unsigned capability) {
  const Target newest = builds.cubins.empty() ? Target{capability} : std::ranges::max(builds.cubins);
  const Target wanted = builds.cubin_for(capability).value_or(newest);
  const std::string advice =
      is_python(process)
          ? advice_for_python(file, wanted)
          : fmt::format(
                "Rebuild with `-arch=sm_{0}`, or add `-gencode arch=compute_{0},code=compute_{0}` (with Clang: "
                "`--cuda-include-ptx=all`). If you cannot, record an Accel-Sim trace on a GPU and run that",
                wanted.text());
  return {{file}, "its kernels come as machine code with no PTX, which is what Warpsight runs. " + advice};
}

InputError lacks_suitable_ptx(pid_t process, const std::string& file, const Builds& builds, unsigned capability) {
  std::vector<std::string> texts;
  for (const Target& ptx : builds.ptx) texts.push_back("compute_" + ptx.text());
  const std::optional<Target> cubin = builds.cubin_for(capability);
  const std::string advice = is_python(process)
                                 ? "Import its package before anything uses the GPU, so that the program is told a "
                                   "capability that suits it. Or: " +
                                       advice_for_python(file, cubin.value_or(Target{capability}))
                                 : "Rebuild with `" + builds.missing_flag(capability) + '`';
  return {{file},
          fmt::format("the program expects compute capability {}.{}{}, but its PTX is for {}, whose kernels may differ "
                      "or be empty. {}",
                      capability / 10, capability % 10,
                      cubin ? ", where a card runs its sm_" + cubin->text() + " code" : "", join(texts), advice)};
}

}  // namespace warpsight::cuda
