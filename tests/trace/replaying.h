#pragma once

#include "logformat/reader.h"
#include "tests/programs/running.h"
#include "tests/trace/kernel_text.h"

namespace warpsight::testing {

class TraceReplay : public UserTest {
 protected:
  Outcome replay(const std::vector<KernelText>& kernels, Words options = {}, std::string list = "") {
    for (std::size_t index = 0; index < kernels.size(); ++index) {
      const std::string name = "kernel-" + std::to_string(index) + ".traceg";
      folder.write(name, kernels[index].text());
      list += name + '\n';
    }
    options.insert(options.end(), {"--set", "sm.count=2", "--detail", "0:", folder.write("kernelslist.g", list)});
    return run(options);
  }

  /// When the first kernel's instruction at `pc` first issued.
  std::uint64_t issued(std::uint32_t pc, unsigned warp = 0, std::uint64_t block = 0) const {
    log::Reader reader{log_path()};
    for (const log::IssueRecord& issue : reader.detail({}, log::none).issues) {
      const log::SourcePoint point = reader.catalog().program_of(0)->instructions[issue.instruction].shown;
      if (issue.kernel == 0 && issue.block == block && issue.warp_in_block == warp && point.line == pc)
        return issue.cycle;
    }
    throw std::runtime_error("that instruction never issued");
  }

  static constexpr std::uint64_t dram_trip = 400;  // A cold load takes longer, and anything on the SM far less.
};

}  // namespace warpsight::testing
