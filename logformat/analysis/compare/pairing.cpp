#include <fmt/core.h>

#include <map>

#include "logformat/analysis/diff.h"
#include "logformat/analysis/kernel_name.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

/// The one that `name` fits best, or null. One that has been paired has no launches left.
KernelSide* unpaired_side(std::vector<KernelSide>& sides, const std::string& name) {
  const KernelName given{name};
  KernelSide* best = nullptr;
  KernelName::Match best_match = KernelName::Match::None;
  for (KernelSide& side : sides) {
    if (side.launches.empty()) continue;
    const KernelName::Match match = side.name == name         ? KernelName::Match::Exact
                                    : side.short_name == name ? KernelName::Match::SameScope
                                                              : given.match(KernelName{side.name});
    if (match <= best_match) continue;
    best = &side;
    best_match = match;
  }
  return best;
}

}  // namespace

std::vector<KernelSide> kernels_of(const Catalog& catalog) {
  std::vector<KernelSide> sides;
  // One kernel may serve several operators, and is then shown under the name of each.
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  for (const LaunchRecord& kernel : catalog.kernels) {
    const std::string_view maker = kernel.is_named_by_operator() ? kernel.operator_name : std::string_view{};
    const std::size_t place = places.try_emplace({kernel.name, maker}, sides.size()).first->second;
    if (place == sides.size()) sides.push_back({kernel.name, kernel.short_name()});
    sides[place].launches.push_back(kernel.id);
  }
  return sides;
}

NamePairs::value_type parse_pair(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError("a pair is two kernels' names as A=B, not \"" + text + '"');
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<KernelPair> pair_kernels(const Catalog& a, const Catalog& b, const NamePairs& pairs) {
  return pair_kernels(kernels_of(a), kernels_of(b), pairs);
}

std::vector<KernelPair> pair_kernels(std::vector<KernelSide> a, std::vector<KernelSide> b, const NamePairs& pairs) {
  std::vector<KernelPair> result;
  const auto pair_up = [&result](KernelSide* x, KernelSide* y) {
    if (x != nullptr && y != nullptr) result.push_back({std::exchange(*x, {}), std::exchange(*y, {})});
  };
  for (const auto& names : pairs) pair_up(unpaired_side(a, names.first), unpaired_side(b, names.second));
  // Both names tell apart the operators that share a kernel.
  using Key = std::string (*)(const KernelSide&);
  for (const Key key : std::initializer_list<Key>{
           [](const KernelSide& side) { return side.name + '\n' + side.short_name; },
           [](const KernelSide& side) { return side.name; }, [](const KernelSide& side) { return side.short_name; }}) {
    std::multimap<std::string, KernelSide*> waiting;
    for (KernelSide& side : b) {
      if (!side.launches.empty()) waiting.emplace(key(side), &side);
    }
    for (KernelSide& side : a) {
      const auto first = waiting.lower_bound(key(side));
      if (side.launches.empty() || first == waiting.end() || first->first != key(side)) continue;
      pair_up(&side, waiting.extract(first).mapped());
    }
  }
  for (auto* sides : {&a, &b}) std::erase_if(*sides, [](auto& side) { return side.launches.empty(); });
  if (a.size() == b.size()) {
    for (std::size_t index = 0; index < a.size(); ++index) result.push_back({a[index], b[index], true});
    return result;
  }
  for (const KernelSide& side : a) result.push_back({side, {}});
  for (const KernelSide& side : b) result.push_back({{}, side});
  return result;
}

void require_kernel(const Catalog& catalog, const std::string& name, const std::string& path) {
  std::vector<KernelSide> sides = kernels_of(catalog);
  if (unpaired_side(sides, name) != nullptr) return;
  std::vector<std::string> names;
  for (const KernelSide& side : sides) names.push_back(side.short_name);
  throw InputError(Location{path}, fmt::format("it has no kernel \"{}\"{}", name, did_you_mean(name, names)));
}

}  // namespace warpsight::log
