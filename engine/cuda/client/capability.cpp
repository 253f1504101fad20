#include "engine/cuda/client/capability.h"

#include <map>

#include "engine/cuda/client/fat_binaries.h"
#include "engine/cuda/client/python_process.h"

namespace warpsight::cuda::client {
namespace {

unsigned gpu_capability(const Connection& connection) {
  const Attributes& attributes = connection.device().attributes;
  return static_cast<unsigned>(10 * attributes[Attribute::Major] + attributes[Attribute::Minor]);
}

std::string dotted(unsigned capability) {
  return std::to_string(capability / 10) + '.' + std::to_string(capability % 10);
}

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Frameworks link these whether or not a program uses them.
bool is_never_run(const void* image) {
  const std::string path = file_holding(image);
  return is_closed_library(name_of(path)) || name_of(path).starts_with("libtorch_nvshmem");
}

}  // namespace

std::vector<Capability::Source> Capability::registered_sources() const {
  std::vector<Source> sources;
  for (const void* image : registered_) {
    std::vector<Builds> all = builds_with_ptx(image);
    if (all.empty() || is_never_run(image)) continue;
    for (Builds& builds : all) sources.push_back({std::move(builds), image});
  }
  return sources;
}

/// Code that runs already must stay right. Then what is being loaded counts, then as much as possible of the rest.
void Capability::choose(unsigned of_gpu, const std::vector<Source>& loading) {
  const std::vector<Source> registered = registered_sources();
  std::vector<unsigned> candidates{of_gpu, chosen_.value_or(of_gpu)};
  std::optional<Target> cubin;
  for (const auto* sources : {&loading, &registered}) {
    for (const auto& [builds, image] : *sources) {
      if (!cubin && !builds.ptx_for(of_gpu)) cubin = builds.cubin_for(of_gpu);
      for (const Target& ptx : builds.ptx) {
        if (std::ranges::find(candidates, ptx.architecture) == candidates.end()) candidates.push_back(ptx.architecture);
      }
    }
  }
  const int wanted = static_cast<int>(cubin ? cubin->architecture : of_gpu);
  chosen_ = std::ranges::max(candidates, {}, [&](unsigned capability) {
    const auto agrees = [&](const Source& source) { return source.builds.ptx_for(capability).has_value(); };
    const auto stays = [&](const auto& loaded) { return loaded.first.ptx_for(capability) == loaded.second; };
    const int number = static_cast<int>(capability);
    return std::tuple{std::ranges::all_of(running_, stays),
                      std::ranges::all_of(loading, agrees),
                      std::ranges::count_if(registered, agrees),
                      capability == of_gpu,
                      -std::abs(number - wanted),
                      -number};
  });
}

unsigned Capability::tell(Connection& connection) {
  if (std::exchange(told_, true)) return *chosen_;
  const unsigned of_gpu = gpu_capability(connection);
  choose(of_gpu, {});
  running_.clear();
  if (chosen_ == of_gpu) return of_gpu;
  // The file with the most such code is named, as that is what decided.
  std::map<std::string, std::vector<Builds>> unsuited;
  for (const auto& [builds, image] : registered_sources()) {
    if (!builds.ptx_for(of_gpu)) unsuited[file_holding(image)].push_back(builds);
  }
  const auto most = std::ranges::max_element(unsuited, {}, [](const auto& file) { return file.second.size(); });
  if (!explained_ && most != unsuited.end()) explain(connection, most->second.front(), most->first);
  return *chosen_;
}

unsigned Capability::for_loading(Connection& connection, const void* image, const std::string& file) {
  if (told_) return *chosen_;
  const unsigned of_gpu = gpu_capability(connection);
  std::vector<Source> loading;
  for (Builds& builds : builds_with_ptx(image)) loading.push_back({std::move(builds), image});
  const auto agrees = [&](const Source& source) { return source.builds.ptx_for(*chosen_).has_value(); };
  if (!chosen_ || !std::ranges::all_of(loading, agrees)) choose(of_gpu, loading);
  const unsigned capability = *chosen_;
  if (!std::ranges::all_of(loading, agrees)) return capability;  // The simulator refuses it.
  for (const Source& source : loading) running_.emplace_back(source.builds, *source.builds.ptx_for(capability));
  // Even a program that never asks runs other code here than on the card.
  for (const Source& source : loading) {
    if (!explained_ && source.builds.cubin_for(of_gpu) && !source.builds.ptx_for(of_gpu))
      explain(connection, source.builds, file);
  }
  return capability;
}

void Capability::explain(Connection& connection, const Builds& builds, const std::string& file) {
  explained_ = true;
  const unsigned of_gpu = gpu_capability(connection);
  const std::optional<Target> cubin = builds.cubin_for(of_gpu);
  const std::string lack = cubin ? "no PTX for the sm_" + cubin->text() + " code that the card would run"
                                 : "no code for compute capability " + dotted(of_gpu);
  // Python's users install their libraries, and do not build them.
  const std::string advice =
      runs_python() ? "" : ". To simulate the card's own code, rebuild with `" + builds.missing_flag(of_gpu) + '`';
  connection.report((runs_python() ? std::string{name_of(file)} : file) + " has " + lack +
                    ". The program is told that the capability is " + dotted(*chosen_) +
                    ", which suits the PTX that does run; the timing is still this GPU's" + advice);
}

}  // namespace warpsight::cuda::client
