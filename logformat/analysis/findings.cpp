#include "logformat/analysis/findings.h"

#include <algorithm>
#include <array>

#include "logformat/analysis/rules/workload.h"

namespace warpsight::log {
namespace {

/// Below these shares of its own kernel's time, or of all kernels', a finding is not worth a reader's attention.
constexpr double least_own_share = 0.08;
constexpr double least_share = 0.01;

constexpr auto finding_rules =
    std::to_array({find_uncoalesced, find_bank_conflicts, find_divergence, find_low_occupancy, find_tail,
                   find_hot_partition, find_launch_overhead, find_dram_bound, find_latency_bound});

using Workloads = std::map<std::tuple<std::uint32_t, std::string, std::string>, Workload>;

/// A finding goes by its first launch's name, so a kernel that is named by its operator is judged apart for each.
Workloads::key_type workload_of(const LaunchRecord& kernel) {
  return {kernel.program, kernel.name, kernel.is_named_by_operator() ? kernel.operator_name : ""};
}

Workloads group_launches(Reader& reader, const std::vector<KernelRow>& rows) {
  Workloads workloads;
  for (const KernelRow& row : rows) {
    const LaunchRecord& kernel = *reader.catalog().kernel(row.kernel);
    if (!kernel.timed || row.range.cycles() == 0) continue;
    Workload& work =
        workloads.try_emplace(workload_of(kernel), Workload{reader, reader.catalog().program_of(kernel.id)})
            .first->second;
    work.launches.push_back(&row);
    work.counts.resize(row.counts.size());
    add_counts(work.counts, row.counts);
    work.cycles += static_cast<double>(row.range.cycles());
    work.busy_cycles += static_cast<double>(work.busy_range(work.launches.size() - 1).cycles());
  }
  for (auto& entry : workloads) {
    std::stable_sort(entry.second.launches.begin(), entry.second.launches.end(),
                     [](const KernelRow* a, const KernelRow* b) { return a->range.cycles() > b->range.cycles(); });
  }
  return workloads;
}

void add_instruction_counts(Reader& reader, Range range, Workloads& workloads) {
  std::uint32_t launch = none;
  Workload* work = nullptr;
  for (const SparseCount& count : reader.totals_by(Subject::Instruction, range)) {
    if (count.kernel != launch) {
      launch = count.kernel;
      const LaunchRecord* kernel = reader.catalog().kernel(launch);
      const auto found = kernel != nullptr ? workloads.find(workload_of(*kernel)) : workloads.end();
      work = found != workloads.end() && found->second.program != nullptr ? &found->second : nullptr;
    }
    if (work == nullptr || count.subject >= work->program->instructions.size()) continue;
    work->instructions.try_emplace(count.subject, work->counts.size()).first->second[count.column] += count.value;
  }
}

/// Rules see only timed launches. This gives the cycles of each workload's estimated ones.
std::map<Workloads::key_type, double> estimated_cycles(const Catalog& catalog, const std::vector<KernelRow>& rows) {
  std::map<Workloads::key_type, double> cycles;
  for (const KernelRow& row : rows) {
    if (row.timing == Timing::Estimated) cycles[workload_of(*catalog.kernel(row.kernel))] += row.cycles();
  }
  return cycles;
}

/// Lets a finding in timed launches stand for the estimated ones too.
void extend_finding(Finding& finding, double timed, double estimated) {
  if (estimated == 0) return;
  finding.cycles *= 1 + estimated / timed;
  finding.title += " (estimated)";
  finding.text += " These figures are from the launches that were timed.";
}

/// A program may launch many short kernels once each, and then no one of them is to blame.
std::optional<Finding> find_shared_launch_overhead(Reader& reader, const std::vector<KernelRow>& rows,
                                                   const std::vector<Finding>& known, double all_cycles) {
  constexpr std::size_t many = 8;
  if (std::any_of(known.begin(), known.end(), [](auto& finding) { return finding.rule == "launch_overhead"; }))
    return {};
  Workload all{.reader = reader, .cycles = all_cycles};
  for (const KernelRow& row : rows) {
    if (reader.catalog().kernel(row.kernel)->timed && row.range.cycles() > 0) all.launches.push_back(&row);
  }
  std::vector<Finding> found;
  if (all.launches.size() >= many) find_launch_overhead(all, found);
  if (found.empty()) return {};
  found[0].title = "Launch overhead in many short kernels";
  return found[0];
}

}  // namespace

std::vector<Finding> find_findings(Reader& reader, Range range) {
  const std::vector<KernelRow> rows = kernel_table(reader, range);
  Workloads workloads = group_launches(reader, rows);
  add_instruction_counts(reader, range, workloads);
  std::map<Workloads::key_type, double> estimated = estimated_cycles(reader.catalog(), rows);
  double timed_cycles = 0;
  for (const auto& entry : workloads) timed_cycles += entry.second.cycles;
  double all_cycles = timed_cycles;
  for (const auto& entry : estimated) all_cycles += entry.second;

  std::vector<Finding> findings;
  for (const auto& entry : workloads) {
    const Workload& work = entry.second;
    const double more = estimated[entry.first];
    const double least = std::max(least_own_share * work.cycles, least_share * all_cycles / (1 + more / work.cycles));
    if (work.cycles < least) continue;
    std::vector<Finding> found;
    for (const auto rule : finding_rules) {
      rule(work, found);
      std::erase_if(found, [least](const Finding& finding) { return !(finding.cycles >= least); });
    }
    if (std::ranges::any_of(work.launches, &KernelRow::cut_short)) {
      for (Finding& finding : found) {
        finding.cut_short = true;
        finding.title += reader.catalog().live() ? " (so far)" : " (cut short)";
      }
    }
    for (Finding& finding : found) extend_finding(finding, work.cycles, more);
    findings.insert(findings.end(), found.begin(), found.end());
  }
  if (std::optional<Finding> shared = find_shared_launch_overhead(reader, rows, findings, timed_cycles)) {
    extend_finding(*shared, timed_cycles, all_cycles - timed_cycles);
    findings.push_back(std::move(*shared));
  }
  for (Finding& finding : findings) finding.share = finding.cycles / all_cycles;
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.cycles > b.cycles; });
  return findings;
}

}  // namespace warpsight::log
