#pragma once

#include <string>
#include <vector>

namespace warpsight::testing {

/// A kernel file of equal blocks. Its header has 13 lines, and the first warp's instructions start on line 18.
struct KernelText {
  std::vector<std::vector<std::string>> warps;
  unsigned version = 4;
  unsigned blocks = 1;
  unsigned architecture = 80;
  std::string stream = "0";
  std::string name = "_Z4demov";
  bool line_numbers = false;

  std::string header() const {
    using std::to_string;
    return "-kernel name = " + name + "\n-kernel id = 1\n-grid dim = (" + to_string(blocks) + ",1,1)\n-block dim = (" +
           to_string(32 * warps.size()) +
           ",1,1)\n-shmem = 4096\n-nregs = 32\n-binary version = " + to_string(architecture) +
           "\n-cuda stream id = " + stream +
           "\n-shmem base_addr = 0x00007f0002000000\n-local mem base_addr = 0x00007f0000000000"
           "\n-accelsim tracer version = " +
           to_string(version) + "\n-enable lineinfo = " + to_string(line_numbers) + "\n#traces format = whatever\n";
  }

  std::string text() const {
    std::string all = header();
    for (unsigned block = 0; block < blocks; ++block) {
      all += "#BEGIN_TB\nthread block = " + std::to_string(block) + ",0,0\n";
      for (std::size_t warp = 0; warp < warps.size(); ++warp) {
        all += "warp = " + std::to_string(warp) + "\ninsts = " + std::to_string(warps[warp].size()) + '\n';
        for (const std::string& line : warps[warp]) all += line + " \n";
      }
      all += "#END_TB\n";
    }
    return all;
  }
};

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace warpsight::testing
