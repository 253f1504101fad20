#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "logformat/store/writer.h"

namespace warpsight::log {

/// What lies beside a visualizer log: its PTX, that PTX's sources, and the totals of each line.
class PtxListing {
 public:
  struct LineTotals {
    std::uint32_t instruction = 0;
    std::string entry;  ///< The kernel that it is in, if that is known.
    std::vector<std::uint64_t> values;
  };

  /// A file that cannot be read gives a warning.
  PtxListing(std::filesystem::path folder, std::vector<std::string>& warnings);

  /// For a line that CFLog names.
  std::uint32_t instruction_at(std::uint32_t line) { return instruction_at(main_file_, line); }
  std::string entry_at(std::uint32_t line) const { return entry_at(main_file_, line); }

  /// The texts, and the one program that all kernels share.
  void write_to(Writer& writer) const;

  std::vector<std::string> total_names;
  std::vector<LineTotals> totals;

 private:
  /// Each holds from its line up to the next entry's.
  struct PtxIndex {
    std::map<std::uint32_t, std::string> entries;
    std::map<std::uint32_t, SourcePoint> origins;
  };

  void read_totals(const std::string& path);
  std::uint32_t add_file(const std::string& name);
  std::uint32_t add_ptx(const std::string& name);
  std::uint32_t instruction_at(std::uint32_t file, std::uint32_t line);
  std::string entry_at(std::uint32_t file, std::uint32_t line) const;

  std::filesystem::path folder_;
  ProgramInfo program_;
  std::vector<std::string> texts_;  ///< By file; empty if it is not there.
  std::map<std::uint32_t, PtxIndex> ptx_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> instructions_;
  std::uint32_t main_file_ = none;
};

}  // namespace warpsight::log
