#pragma once

#include <string>
#include <utility>
#include <vector>

#include "logformat/reader.h"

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
};

/// All launches of a kernel in one run. Its name is empty if the other run's has no partner.
struct KernelSide {
  std::string name;
  std::string short_name;
  std::vector<std::uint32_t> launches;
  std::uint64_t cycles = 0;
};

struct KernelChange {
  KernelSide a, b;
  std::vector<MetricChange> metrics;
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

struct Comparison {
  std::uint64_t cycles_a = 0, cycles_b = 0;
  std::vector<std::string> notes;  ///< Why something could not be aligned.
  std::vector<SettingChange> settings;
  std::vector<MetricChange> metrics;
  std::vector<KernelChange> kernels;  ///< With those that did not change.
  std::vector<LineChange> lines;
};

/// Kernels are paired as `pairs` names them, then by name, and the rest in order if both runs have as many left.
/// Throws InputError if a pair names no kernel.
Comparison compare(Reader& a, Reader& b, const std::vector<std::pair<std::string, std::string>>& pairs = {});

/// For each line of `a`, counted from 1, the line of `b` that it is or that replaced it, or 0. Index 0 is unused.
std::vector<std::uint32_t> match_lines(std::string_view a, std::string_view b);

std::string comparison_text(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);

}  // namespace warpsight::log
