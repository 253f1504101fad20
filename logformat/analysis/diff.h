#pragma once

#include <string>
#include <utility>
#include <vector>

#include "logformat/reader.h"
#include "logformat/schema/settings.h"

// What changed from one run, A, to another, B. Every list has its largest effect first.

namespace warpsight::log {

struct SettingChange {
  std::string key;
  std::string a, b;  ///< Empty if that run has no such setting.
};

/// A counter, one of its categories, or a ratio. NaN where a log has no value.
struct MetricChange {
  std::string name;
  std::string unit;
  double a = 0, b = 0;
  std::string mark;  ///< That of either: see MetricInfo.
};

/// All launches of a kernel in one run. Its name is empty if the other run's has no partner.
struct KernelSide {
  std::string name;
  std::string short_name;
  std::vector<std::uint32_t> launches;
};

/// A kernel of one run, as far as it is compared.
struct ComparedKernel : KernelSide {
  std::vector<std::uint32_t> counted;  ///< Its launches that are the same work as its partner's.
  double cycles = 0;                   ///< Of those. If there are none, of all that were timed, or else NaN.
  std::string mark;                    ///< See Work::mark.
  double margin = 0;                   ///< Of `cycles`: see Work::margin.
};

struct KernelChange {
  ComparedKernel a, b;
  std::vector<MetricChange> metrics;

  /// If not, their cycles say nothing of a change.
  bool comparable() const { return !a.counted.empty() && !b.counted.empty(); }
};

/// Its line is 0 if the other run's has no partner.
struct LineSide {
  std::string file;
  std::uint32_t line = 0;
  double cycles = 0;  ///< Its kernels' cycles, shared out by the time that warps spent on each line.
};

struct LineChange {
  LineSide a, b;
  std::string text;  ///< B's, or else A's.
};

/// One run, as far as it is compared.
struct ComparedRun {
  std::string mark;          ///< See RunExtent.
  double cycles = 0;         ///< With copies; NaN unless both runs are whole.
  double kernel_cycles = 0;  ///< Of the launches that are compared; NaN if there are none.
  double kernel_seconds = 0;
  std::size_t launches = 0;  ///< How many those are.
  double margin = 0;         ///< Of `kernel_cycles`: see Work::margin.
  double kernel_joules = 0;  ///< NaN if the log has no energy.
  std::string energy_mark;
};

struct Comparison {
  ComparedRun a, b;
  /// Whether all that each run timed is the same work. If not, every figure is only of the launches that both have
  /// whole.
  bool same_work = true;
  bool same_clock = true;
  std::vector<std::string> notes;  ///< Why something could not be aligned.
  std::vector<SettingChange> settings;
  std::vector<MetricChange> metrics;
  std::vector<KernelChange> kernels;  ///< With those that did not change.
  std::vector<LineChange> lines;
};

/// A kernel of A and one of B, in any spelling that KernelName takes.
using NamePairs = std::vector<std::pair<std::string, std::string>>;

struct KernelPair {
  KernelSide a, b;
  bool by_order = false;  ///< Nothing but their place among the launches speaks for it.
};

/// Reads "A=B". Throws InputError.
NamePairs::value_type parse_pair(const std::string& text);

/// In order of their first launch.
std::vector<KernelSide> kernels_of(const Catalog& catalog);

/// Kernels are paired as `pairs` names them, then by name, and the rest in order if both runs have as many left.
/// Any others follow, with no partner. A name that its run lacks is passed over.
std::vector<KernelPair> pair_kernels(const Catalog& a, const Catalog& b, const NamePairs& pairs);
std::vector<KernelPair> pair_kernels(std::vector<KernelSide> a, std::vector<KernelSide> b, const NamePairs& pairs);
/// Throws InputError if no kernel of the log has that name.
void require_kernel(const Catalog& catalog, const std::string& name, const std::string& path);

/// Throws InputError if a pair names no kernel.
Comparison compare(Reader& a, Reader& b, const NamePairs& pairs = {});

/// For each line of `a`, counted from 1, the line of `b` that it is or that replaced it, or 0. Index 0 is unused.
std::vector<std::uint32_t> match_lines(std::string_view a, std::string_view b);

}  // namespace warpsight::log
