#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/cuda/fatbin_layout.h"

// Which code of a fat binary a card would run, and which PTX may stand in for it. It has no dependencies, because the
// client library decides what the program is told, and the simulator what runs.

namespace warpsight::cuda {

/// What a cubin or a PTX text was compiled for.
struct Target {
  enum class Features : std::uint8_t { Common, Family, Specific };

  unsigned architecture = 0;  ///< 90 for sm_90a.
  Features features = Features::Common;

  static Target of(const fatbin::Entry& entry) {
    return {entry.architecture, (entry.flags & fatbin::Entry::architecture_specific) != 0 ? Features::Specific
                                : (entry.flags & fatbin::Entry::family_specific) != 0     ? Features::Family
                                                                                          : Features::Common};
  }

  /// "90a".
  std::string text() const {
    return std::to_string(architecture) + std::array{"", "f", "a"}[static_cast<unsigned>(features)];
  }
  auto operator<=>(const Target&) const = default;
};

/// The builds of one source file.
struct Builds {
  std::vector<Target> ptx, cubins;

  void add(const fatbin::Entry& entry) {
    if (entry.kind == fatbin::Entry::ptx) ptx.push_back(Target::of(entry));
    if (entry.kind == fatbin::Entry::cubin) cubins.push_back(Target::of(entry));
  }

  /// The machine code that a card of this compute capability would run.
  std::optional<Target> cubin_for(unsigned capability) const {
    std::optional<Target> newest;
    for (const Target& cubin : cubins) {
      if (runs_on(cubin, capability) && cubin.architecture / 10 == capability / 10) newest = std::max(newest, {cubin});
    }
    return newest;
  }

  /// The PTX that has the kernels which a program expects on such a card: it picks them by the capability, and a build
  /// for another architecture may leave those empty. Nothing if no PTX is sure to have them.
  std::optional<Target> ptx_for(unsigned capability) const {
    const std::optional<Target> cubin = cubin_for(capability);
    std::optional<Target> best;
    const auto rank = [&](const Target& text) {
      const int architecture = static_cast<int>(text.architecture);
      return std::tuple{cubin ? -architecture : architecture, text == cubin, text.features};
    };
    for (const Target& text : ptx) {
      if (runs_on(text, capability) && text >= cubin && (!best || rank(text) > rank(*best))) best = text;
    }
    if (best || cubin || ptx.empty()) return best;
    // CUDA 13 builds for nothing older, so this is as near as a program can come to an older card.
    constexpr unsigned oldest_of_cuda_13 = 75;
    const Target oldest = std::ranges::min(ptx);
    return oldest.architecture <= oldest_of_cuda_13 ? std::optional{oldest} : std::nullopt;
  }

  /// The flag for nvcc with which `ptx_for` finds something.
  std::string missing_flag(unsigned capability) const {
    const std::string target = "compute_" + cubin_for(capability).value_or(Target{std::max(capability, 75U)}).text();
    return "-gencode arch=" + target + ",code=" + target;
  }

 private:
  static bool runs_on(const Target& code, unsigned capability) {
    if (code.features == Target::Features::Specific) return code.architecture == capability;
    return code.architecture <= capability &&
           (code.features == Target::Features::Common || code.architecture / 10 == capability / 10);
  }
};

}  // namespace warpsight::cuda
