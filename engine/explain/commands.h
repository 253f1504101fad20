#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "logformat/analysis/findings.h"
#include "support/options/run.h"

namespace warpsight::explain {

using Words = std::vector<std::string>;

/// The command of a log, changed so that it repeats some of its launches. Each result is what follows `run`.
class Commands {
 public:
  /// Whatever the program would save goes to `scratch`. Throws InputError if the log was not made by `run`.
  Commands(const log::Catalog& catalog, std::filesystem::path scratch);

  /// Whether launches keep their numbers when others are not timed, which those that kernels make may not.
  bool can_select() const;
  bool can_capture() const;

  /// Each is LIST=DIR, and no launch is later than `last`.
  Words capturing(const Words& captures, std::uint32_t last) const;
  Words from_capture(const std::filesystem::path& folder) const;
  Words timing_only(const std::vector<std::uint32_t>& launches) const;
  Words whole() const;

  /// Changes when a file that the GPU is made from does.
  std::string files_stamp() const;
  bool has_gpu_file() const;
  /// The same for commands that give the same log.
  std::string identity_of(Words words) const;

 private:
  enum class Part : std::uint8_t { Gpu, Program, Selection };
  Words options(Part last) const;
  Words ending_after(std::uint32_t last) const;
  Words target() const;

  const log::Catalog& catalog_;
  std::filesystem::path scratch_;
  RunArguments run_;
  SplitArguments recorded_;
};

/// `words` with the cure, which holds in the kernels of these names. Its settings override those of `words`.
Words with_cure(const Words& words, const log::Cure& cure, const Words& kernels);

}  // namespace warpsight::explain
