#include "logformat/schema/ideal.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "logformat/schema/catalog.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr auto all_ideal_kinds = std::to_array<IdealKind>({
    {"coalesced", "perfect coalescing"},
    {"no_conflicts", "no conflicts in shared or constant memory"},
    {"no_contention", "no contention for addresses"},
    {"l1_hits", "every load a hit in L1"},
    {"l2_hits", "every access a hit in L2"},
    {"half_bytes", "types of half the width"},
    {"in_flight", "8 times as many loads in flight"},
    {"registers", "local memory kept in registers"},
    {"full_warps", "the work packed into full warps"},
    {"parallel", "the work shared by the whole block"},
    {"single_precision", "single precision"},
    {"fast_math", "a tenth of the arithmetic"},
    {"free", "instructions that cost nothing"},
    {"prefetched", "every asynchronous copy there in time"},
    {"more_blocks", "no limit from registers or shared memory", false},
    {"more_warps", "the work spread over all SMs", false},
    {"balanced", "the last blocks' work shared by the idle SMs", false},
    {"fused", "no launch overhead", false},
    {"resident", "all its data in the GPU's own memory", false},
});
static_assert(all_ideal_kinds.size() == static_cast<std::size_t>(Ideal::Kind::Resident) + 1);

template <class Number>
bool read_whole(std::string_view text, Number& number) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc{} && result.ptr == text.data() + text.size();
}

/// A comma that does not follow a line's number belongs to a file's name.
std::vector<Ideal::Place> read_places(std::string_view list) {
  std::vector<Ideal::Place> places;
  std::size_t begin = 0;
  for (std::size_t end = 0; end <= list.size(); ++end) {
    if (end < list.size() && list[end] != ',') continue;
    const std::string_view item = trim(list.substr(begin, end - begin));
    const std::size_t colon = item.rfind(':');
    const bool names_file = colon != std::string_view::npos && colon != 0;
    std::uint32_t line = 0;
    if ((!names_file && places.empty()) || !read_whole(item.substr(names_file ? colon + 1 : 0), line)) continue;
    places.push_back({names_file ? std::string{item.substr(0, colon)} : places.back().file, line});
    begin = end + 1;
  }
  if (begin <= list.size()) places.clear();
  return places;
}

std::string list_places(const std::vector<Ideal::Place>& places, bool whole_paths) {
  std::vector<std::string> items;
  const std::string* file = nullptr;
  for (const Ideal::Place& place : places) {
    const std::string name = whole_paths ? place.file : std::filesystem::path{place.file}.filename().string();
    items.push_back((file != nullptr && *file == place.file ? "" : name + ':') + std::to_string(place.line));
    file = &place.file;
  }
  return join(items, whole_paths ? "," : ", ");
}

}  // namespace

std::span<const IdealKind> ideal_kinds() { return all_ideal_kinds; }

bool Ideal::is_for(const ProgramInfo& program, const InstructionInfo& instruction) const {
  return places.empty() || std::ranges::any_of(places, [&](const Place& place) {
           const auto is_there = [&](SourcePoint point) {
             return point.line == place.line &&
                    ('/' + program.file_of(point))
                        .ends_with(place.file.starts_with('/') ? place.file : '/' + place.file);
           };
           return is_there(instruction.shown) || is_there(instruction.ptx);
         });
}

std::string Ideal::text() const {
  std::string written{all_ideal_kinds[static_cast<std::size_t>(kind)].name};
  if (factor != 1) written += fmt::format("={:g}", factor);
  return places.empty() ? written : written + '@' + list_places(places, true);
}

std::string Ideal::description() const {
  constexpr std::size_t most_listed = 4;
  const std::string what{all_ideal_kinds[static_cast<std::size_t>(kind)].description};
  if (factor != 1) return fmt::format("{} and {:g} times the warps", what, factor);
  if (places.size() > most_listed) return fmt::format("{} on {} lines", what, places.size());
  return places.empty() ? what : what + " at " + list_places(places, false);
}

Ideal parse_ideal(std::string_view text) {
  constexpr double largest_factor = 1e6;
  const auto refuse = [&](const std::string& why) { throw InputError(fmt::format("--ideal \"{}\": {}", text, why)); };
  const std::size_t at = text.find('@');
  const std::string_view head = text.substr(0, at), name = trim(head.substr(0, head.find('=')));
  const auto kind = std::ranges::find(all_ideal_kinds, name, &IdealKind::name);
  if (kind == all_ideal_kinds.end()) {
    std::vector<std::string> names;
    for (const IdealKind& known : all_ideal_kinds) names.emplace_back(known.name);
    refuse("choose one of: " + join(names));
  }
  Ideal ideal{static_cast<Ideal::Kind>(kind - all_ideal_kinds.begin())};
  if (const std::size_t equals = head.find('='); equals != std::string_view::npos) {
    if (ideal.kind != Ideal::Kind::MoreWarps) refuse("only more_warps takes a number");
    if (!read_whole(trim(head.substr(equals + 1)), ideal.factor) || !(ideal.factor >= 1) ||
        ideal.factor > largest_factor)
      refuse("the number must be from 1 to 1,000,000");
  }
  if (at == std::string_view::npos) return ideal;
  if (!kind->has_lines) refuse("it is for a whole launch, and takes no line");
  ideal.places = read_places(text.substr(at + 1));
  if (ideal.places.empty()) refuse("give lines as in spmv.cu:18 or spmv.cu:18,20");
  return ideal;
}

}  // namespace warpsight::log
