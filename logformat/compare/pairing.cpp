#include <fmt/core.h>

#include <map>

#include "logformat/diff.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

/// In order of their first launch.
std::vector<KernelSide> sides_of(const Catalog& catalog) {
  std::vector<KernelSide> sides;
  std::map<std::string_view, std::size_t> places;
  for (const Kernel& kernel : catalog.kernels) {
    const std::size_t place = places.try_emplace(kernel.name, sides.size()).first->second;
    if (place == sides.size()) sides.push_back({kernel.name, kernel.short_name()});
    sides[place].launches.push_back(kernel.id);
    sides[place].cycles += kernel.cycles();
  }
  return sides;
}

/// Null if there is none. One that has been paired has no launches left.
KernelSide* unpaired_side(std::vector<KernelSide>& sides, const std::string& name) {
  for (KernelSide& side : sides) {
    if (!side.launches.empty() && (side.name == name || side.short_name == name)) return &side;
  }
  return nullptr;
}

}  // namespace

NamePairs::value_type parse_pair(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError("a pair is two kernels' names as A=B, not \"" + text + '"');
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<KernelPair> pair_kernels(const Catalog& a, const Catalog& b, const NamePairs& pairs) {
  std::vector<KernelSide> left = sides_of(a), right = sides_of(b);
  std::vector<KernelPair> result;
  const auto pair_up = [&result](KernelSide* x, KernelSide* y) {
    if (x != nullptr && y != nullptr) result.push_back({std::exchange(*x, {}), std::exchange(*y, {})});
  };
  for (const auto& names : pairs) pair_up(unpaired_side(left, names.first), unpaired_side(right, names.second));
  for (const auto name : {&KernelSide::name, &KernelSide::short_name}) {
    for (KernelSide& side : left) {
      if (!side.launches.empty()) pair_up(&side, unpaired_side(right, side.*name));
    }
  }
  for (auto* sides : {&left, &right}) std::erase_if(*sides, [](auto& side) { return side.launches.empty(); });
  if (left.size() == right.size()) {
    for (std::size_t index = 0; index < left.size(); ++index) result.push_back({left[index], right[index], true});
    return result;
  }
  for (const KernelSide& side : left) result.push_back({side, {}});
  for (const KernelSide& side : right) result.push_back({{}, side});
  return result;
}

void require_kernel(const Catalog& catalog, const std::string& name, const std::string& path) {
  std::vector<KernelSide> sides = sides_of(catalog);
  if (unpaired_side(sides, name) != nullptr) return;
  std::vector<std::string> names;
  for (const KernelSide& side : sides) names.push_back(side.short_name);
  throw InputError(Location{path}, fmt::format("it has no kernel \"{}\"{}", name, did_you_mean(name, names)));
}

}  // namespace warpsight::log
