#include "gui/model/alignment.h"

#include <algorithm>
#include <map>

#include "gui/model/contents.h"
#include "logformat/analysis/diff.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::gui {
namespace {

/// A moment, as a cycle of each log.
using Knot = std::vector<std::uint64_t>;

/// The starts and ends of the launches that every log has.
std::vector<Knot> launch_knots(const std::vector<const log::Catalog*>& logs, const log::NamePairs& pairs) {
  std::map<std::uint32_t, std::vector<const log::LaunchRecord*>> partners;
  for (const log::LaunchRecord& kernel : logs[0]->kernels) partners[kernel.id] = {&kernel};
  for (std::size_t other = 1; other < logs.size(); ++other) {
    for (const log::KernelPair& pair : log::pair_kernels(*logs[0], *logs[other], pairs)) {
      for (std::size_t nth = 0; nth < std::min(pair.a.launches.size(), pair.b.launches.size()); ++nth) {
        partners[pair.a.launches[nth]].push_back(logs[other]->kernel(pair.b.launches[nth]));
      }
    }
  }
  std::vector<Knot> knots;
  for (const auto& entry : partners) {
    if (entry.second.size() < logs.size()) continue;
    Knot starts, ends;
    for (const log::LaunchRecord* launch : entry.second) {
      starts.push_back(launch->start_cycle);
      ends.push_back(launch->end.end_cycle);
    }
    knots.insert(knots.end(), {starts, ends});
  }
  std::sort(knots.begin(), knots.end());
  return knots;
}

Knot first_launches(const std::vector<const log::Catalog*>& logs) {
  Knot knot;
  for (const log::Catalog* catalog : logs) knot.push_back(launches_span(*catalog).from);
  return knot;
}

}  // namespace

const std::vector<std::string>& align_names() {
  static const std::vector<std::string> names{"kernel", "launch", "cycle"};
  return names;
}

Align parse_align(const std::string& name) {
  const std::vector<std::string>& names = align_names();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw InputError("--align is \"" + name + "\"; choose one of: " + join(names));
  return Align(found - names.begin());
}

std::vector<std::shared_ptr<const Folds>> align_logs(const std::vector<const log::Catalog*>& logs,
                                                     const Comparing& comparing, bool fold) {
  std::vector<Knot> knots;
  if (comparing.align == Align::Kernel) knots = launch_knots(logs, comparing.pairs);
  if (comparing.align != Align::Cycle && knots.empty()) knots = {first_launches(logs)};
  knots.emplace_back();
  std::vector<Folds> own;
  for (const log::Catalog* catalog : logs) {
    knots.back().push_back(catalog->cycles);
    own.push_back(fold && comparing.align == Align::Kernel ? Folds{*catalog} : Folds{});
  }

  std::vector<std::vector<Folds::Pause>> pauses(logs.size());
  Knot reached(logs.size());
  for (const Knot& knot : knots) {
    // Kernels that overlap may come in another order in another log, but time cannot run backwards.
    if (!std::equal(reached.begin(), reached.end(), knot.begin(), std::less_equal{})) continue;
    std::vector<double> widths;
    for (std::size_t index = 0; index < logs.size(); ++index) {
      widths.push_back(own[index].position(double(knot[index])) - own[index].position(double(reached[index])));
    }
    const double widest = *std::max_element(widths.begin(), widths.end());
    for (std::size_t index = 0; index < logs.size(); ++index) {
      if (widths[index] == widest) continue;
      if (pauses[index].empty() || pauses[index].back().cycle != knot[index]) pauses[index].push_back({knot[index]});
      pauses[index].back().width += widest - widths[index];
    }
    reached = knot;
  }

  std::vector<std::shared_ptr<const Folds>> aligned;
  for (std::size_t index = 0; index < logs.size(); ++index) {
    aligned.push_back(std::make_shared<Folds>(own[index].with_pauses(pauses[index])));
  }
  return aligned;
}

}  // namespace warpsight::gui
