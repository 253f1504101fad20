#include "logformat/analysis/findings.h"

#include <algorithm>
#include <array>

#include "logformat/analysis/rules/workload.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

/// Below these shares of its own kernel's time, or of all kernels', a finding is not worth a reader's attention.
constexpr double least_own_share = 0.08;
constexpr double least_share = 0.01;

/// A serial section comes before divergence, which leaves its lines alone.
constexpr auto finding_rules = std::to_array(
    {find_uncoalesced, find_bank_conflicts, find_constant_conflicts, find_atomic_contention, find_local_memory,
     find_page_faults, find_host_memory, find_serial_section, find_divergence, find_pipe_bound, find_starved_pipeline,
     find_tail, find_hot_partition, find_low_occupancy, find_dram_bound, find_latency_bound, find_launch_overhead});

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

/// A finding, and the cycles by which it is sorted.
struct Ranked {
  Finding finding;
  double rank = 0;
};

/// Leaves out a symptom that goes with its cause, and puts one that outlasts it below it.
std::vector<Ranked> rank_by_cause(std::vector<Finding> found) {
  constexpr double explains_all = 0.8, explains_much = 0.4, just_below = 0.999;
  std::ranges::stable_sort(found, {}, &Finding::standing);
  std::vector<Ranked> ranked;
  for (Finding& finding : found) {
    double rank = finding.cycles;
    for (const Ranked& cause : ranked) {
      if (cause.finding.standing == finding.standing || finding.standing == Finding::Standing::Apart) continue;
      if (cause.finding.cycles >= explains_much * finding.cycles) rank = std::min(rank, just_below * cause.rank);
      if (cause.finding.cycles >= explains_all * finding.cycles) rank = 0;
    }
    if (rank > 0) ranked.push_back({std::move(finding), rank});
  }
  return ranked;
}

std::vector<std::uint32_t> ids_of(const Workload& work) {
  std::vector<std::uint32_t> ids;
  for (const KernelRow* row : work.launches) ids.push_back(row->kernel);
  std::ranges::sort(ids);
  return ids;
}

/// Those that would save `least` cycles or more. The workload's estimated launches took `more`.
std::vector<Ranked> judge(const Workload& work, double least, double more) {
  std::vector<Finding> found;
  for (const auto rule : finding_rules) {
    rule(work, found);
    std::erase_if(found, [least](const Finding& finding) { return !(finding.cycles >= least); });
  }
  // Other cures are taken to shrink all of a kernel's time, but the driver's stays.
  if (const auto faults = std::ranges::find(found, "page_faults", &Finding::rule); faults != found.end()) {
    const double rest = 1 - faults->cycles / work.cycles;
    for (Finding& finding : found) finding.cycles *= &finding == &*faults || finding.rule == "host_memory" ? 1 : rest;
    std::erase_if(found, [least](const Finding& finding) { return finding.cycles < least; });
  }
  for (Finding& finding : found) {
    finding.launches = ids_of(work);
    finding.cut_short = std::ranges::any_of(work.launches, &KernelRow::cut_short);
    if (finding.cut_short) finding.title += work.reader.catalog().live() ? " (so far)" : " (cut short)";
    extend_finding(finding, work.cycles, more);
  }
  return rank_by_cause(std::move(found));
}

/// A program may launch many short kernels once each, and then no one of them is to blame.
std::optional<Finding> find_shared_launch_overhead(Reader& reader, const std::vector<KernelRow>& rows,
                                                   const Hardware& hardware, double all_cycles) {
  constexpr std::size_t many = 8;
  Workload all{.reader = reader, .counts = Counts(reader.layout().columns()), .cycles = all_cycles};
  for (const KernelRow& row : rows) {
    if (reader.catalog().kernel(row.kernel)->timed && row.range.cycles() > 0) all.launches.push_back(&row);
  }
  if (all.launches.size() < many) return {};
  all.study(hardware);
  std::vector<Finding> found;
  find_launch_overhead(all, found);
  if (found.empty()) return {};
  found[0].title = "Launch overhead in many short kernels";
  found[0].launches = ids_of(all);
  return found[0];
}

/// Copies are no part of kernel time, so they come after the first large fault of a kernel.
void add_copies(Reader& reader, Range range, double all_cycles, std::vector<Finding>& findings) {
  constexpr double large = 0.1;
  std::vector<Finding> found;
  find_copies(reader, range, all_cycles, found);
  if (found.empty()) return;
  const auto place = std::ranges::find_if(findings, [&](const Finding& finding) {
    return finding.cycles < found[0].cycles && (finding.share < large || finding.standing != Finding::Standing::Cause);
  });
  findings.insert(place, std::move(found[0]));
}

}  // namespace

bool Cure::has(Ideal::Kind kind) const { return std::ranges::count(ideals, kind, &Ideal::kind) != 0; }

std::string Cure::description() const {
  std::vector<std::string> parts;
  for (const Ideal& ideal : ideals) parts.push_back(ideal.description());
  parts.insert(parts.end(), settings.begin(), settings.end());
  return join(parts, " and ");
}

bool are_judged_together(const LaunchRecord& one, const LaunchRecord& other) {
  return one.program == other.program && workload_of(one) == workload_of(other);
}

std::vector<Finding> find_findings(Reader& reader, Range range) {
  if (reader.layout().find_metric("sm.warp_states") == none) return {};
  const std::vector<KernelRow> rows = kernel_table(reader, range);
  const Hardware hardware{reader.catalog().run};
  Workloads workloads = group_launches(reader, rows);
  add_instruction_counts(reader, range, workloads);
  std::map<Workloads::key_type, double> estimated = estimated_cycles(reader.catalog(), rows);
  double timed_cycles = 0;
  for (const auto& entry : workloads) timed_cycles += entry.second.cycles;
  double all_cycles = timed_cycles;
  for (const auto& entry : estimated) all_cycles += entry.second;

  std::vector<Ranked> ranked;
  for (auto& [key, work] : workloads) {
    const double more = estimated[key];
    const double least = std::max(least_own_share * work.cycles, least_share * all_cycles / (1 + more / work.cycles));
    if (work.cycles < least) continue;
    work.study(hardware);
    std::ranges::move(judge(work, least, more), std::back_inserter(ranked));
  }
  // If single kernels have most of the overhead, they are the place to start.
  const auto is_overhead = [](const Ranked& one) { return one.finding.rule == "launch_overhead"; };
  double named = 0;
  for (const Ranked& one : ranked) named += is_overhead(one) ? one.finding.cycles : 0;
  if (std::optional<Finding> shared = find_shared_launch_overhead(reader, rows, hardware, timed_cycles)) {
    extend_finding(*shared, timed_cycles, all_cycles - timed_cycles);
    if (named < shared->cycles / 2) {
      std::erase_if(ranked, is_overhead);
      ranked.push_back({*shared, shared->cycles});
    }
  }
  std::ranges::stable_sort(ranked, std::greater{}, &Ranked::rank);

  std::vector<Finding> findings;
  for (Ranked& one : ranked) {
    one.finding.share = one.finding.cycles / all_cycles;
    findings.push_back(std::move(one.finding));
  }
  if (all_cycles > 0) add_copies(reader, range, all_cycles, findings);
  return findings;
}

}  // namespace warpsight::log
