#include "engine/config/gpgpusim/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "support/text.h"

namespace warpsight::config::gpgpusim {
namespace {

constexpr double largest_number = 0x1p32;
constexpr std::uint64_t largest_integer = std::uint64_t{1} << 63;

double decimal(const Option& option, std::string_view text, std::string_view form) {
  double value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole_text = parsed.ec == std::errc{} && parsed.ptr == text.data() + text.size();
  if (!whole_text || !(value >= 0 && value <= largest_number)) refuse(option, form);
  return value;
}

char letter(const Option& option, const std::string& text, std::string_view allowed, std::string_view form) {
  const char given = text.size() == 1 ? static_cast<char>(std::toupper(static_cast<unsigned char>(text[0]))) : ' ';
  if (allowed.find(given) == std::string_view::npos) refuse(option, form);
  return given;
}

/// Before version 3.2, the policies follow the shape:
/// SETS:LINE:WAYS:EVICT[:WRITE:ALLOC...][,MSHR:ENTRIES:MERGES,QUEUE].
Cache early_cache(const Option& option, const std::vector<std::string>& groups, std::string_view form) {
  const std::vector<std::string> shape = split(groups[0], ':'), mshrs = split(groups.size() > 1 ? groups[1] : "", ':');
  const Cache parsed{.sets = decimal(option, shape[0], form),
                     .line_bytes = decimal(option, shape[1], form),
                     .ways = decimal(option, shape[2], form),
                     .eviction = shape[3][0],
                     .write_allocation = std::ranges::count(shape, "W") != 0 ? 'W' : 'N',
                     .mshrs = mshrs.size() == 3 ? decimal(option, mshrs[1], form) : 0};
  if (parsed.bytes() < 1) refuse(option, form);
  return parsed;
}

}  // namespace

void refuse(const Option& option, std::string_view wanted) {
  throw InputError(option.where, fmt::format("-{} must be {}, not \"{:.100}\"", option.name, wanted, option.value));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

double integer(const Option& option) {
  const std::string text = lowercase(option.value);
  const bool hex = text.starts_with("0x");
  const char* const end = text.data() + text.size();
  std::uint64_t value = 0;
  const auto parsed = std::from_chars(text.data() + (hex ? 2 : 0), end, value,
                                      hex                     ? 16
                                      : text.starts_with('0') ? 8
                                                              : 10);
  if (parsed.ec != std::errc{} || parsed.ptr != end || value > largest_integer) refuse(option, "a whole number");
  return static_cast<double>(value);
}

std::vector<double> numbers(const Option& option, char separator, std::size_t least, std::string_view form) {
  std::vector<double> values;
  for (const std::string& part : split(option.value, separator)) values.push_back(decimal(option, part, form));
  if (values.size() < least) refuse(option, form);
  return values;
}

Cache cache(const Option& option) {
  constexpr std::string_view form =
      "none or KIND:SETS:LINE:WAYS,EVICT:WRITE:ALLOC:WRITE_ALLOC:INDEX,MSHR:ENTRIES:MERGES,QUEUE, such as "
      "S:32:128:24,L:B:m:L:P,A:192:4,32:0,32";
  if (lowercase(option.value) == "none") return {.present = false};
  const std::vector<std::string> groups = split(option.value, ',');
  std::vector<std::string> shape = split(groups[0], ':');
  if (shape.size() >= 4 && (shape[3] == "L" || shape[3] == "F")) return early_cache(option, groups, form);
  if (groups.size() < 3) refuse(option, form);
  const std::vector<std::string> policies = split(groups[1], ':'), mshrs = split(groups[2], ':');
  if (shape.size() == 3) shape.insert(shape.begin(), "N");
  if (shape.size() != 4 || policies.size() < 4 || mshrs.size() != 3) refuse(option, form);

  const Cache parsed{.sectored = letter(option, shape[0], "NS", form) == 'S',
                     .writes_back = lowercase(policies[1]) == "b",
                     .sets = decimal(option, shape[1], form),
                     .line_bytes = decimal(option, shape[2], form),
                     .ways = decimal(option, shape[3], form),
                     .eviction = letter(option, policies[0], "LF", form),
                     .write_allocation = letter(option, policies[3], "NWFL", form),
                     .indexing = policies.size() > 4 ? letter(option, policies[4], "LXPHC", form) : 'L',
                     .mshrs = decimal(option, mshrs[1], form),
                     .port_bytes = groups.size() > 4 ? decimal(option, groups[4], form) : 0};
  if (parsed.sets < 1 || parsed.line_bytes < 1 || parsed.ways < 1) refuse(option, form);
  return parsed;
}

DramTiming dram_timing(const Option& option) {
  constexpr std::string_view form = "nbk=16:CCD=2:RRD=8:RCD=16:RAS=37:RP=16:RC=52:CL=16:WL=6:CDLR=7:WR=16 or the like";
  const std::vector<std::string> order = split("nbk:ccd:rrd:rcd:ras:rp:rc:cl:wl:cdlr:wr:nbkgrp:ccdl:rtpl", ':');
  std::map<std::string, double> given;
  for (const std::string& part : split(lowercase(option.value), ':')) {
    if (part.empty()) continue;
    const std::vector<std::string> sides = split(part, '=');
    if (sides.size() > 2 || (sides.size() == 1 && given.size() >= order.size())) refuse(option, form);
    const std::string& name = sides.size() == 2 ? sides[0] : order[given.size()];
    given[name] = decimal(option, sides.back(), form);
  }
  const auto needed = [&](const char* name) {
    if (!given.contains(name)) refuse(option, form);
    return given[name];
  };
  return {needed("nbk"), needed("rrd"), needed("rcd"), needed("rp"), needed("rc"), needed("cdlr"), given["nbkgrp"],
          given["ccd"],  given["ccdl"], given["ras"],  given["cl"],  given["wl"],  given["wr"],    given["rtpl"]};
}

}  // namespace warpsight::config::gpgpusim
