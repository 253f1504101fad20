#include "engine/device/kernel_selection.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "logformat/analysis/kernel_name.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::device {
namespace {

constexpr std::string_view range_prefix = "range:";

bool read_id(std::string_view text, std::uint64_t& id) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), id);
  return result.ec == std::errc{} && result.ptr == text.data() + text.size();
}

bool lies_in(const std::string& pattern, const sys::OpenRange* range) {
  for (; range != nullptr; range = range->parent.get()) {
    if (range->name == pattern || fnmatch(pattern.c_str(), range->name.c_str(), 0) == 0) return true;
  }
  return false;
}

bool is_meant(const std::string& text, const sys::KernelCode& code, const sys::OpenRange* range) {
  // "range::kernel" is a kernel in a namespace.
  if (text.starts_with(range_prefix) && !text.starts_with("range::"))
    return lies_in(std::string{trim(std::string_view{text}.substr(range_prefix.size()))}, range);
  return code.is_called(text) ||
         log::KernelName{text}.match(log::KernelName{code.name}) != log::KernelName::Match::None;
}

}  // namespace

KernelSelection::KernelSelection(std::string_view list, std::string_view option) {
  // A comma between brackets belongs to a name, as in "gemm<float, 16>".
  int depth = 0;
  std::size_t begin = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    // The profiler writes "unnamed>::" with no opening bracket, even within a template's arguments.
    const bool closes = list[at] == ')' || (list[at] == '>' && !list.substr(0, at).ends_with("unnamed"));
    const bool opens = list[at] == '(' || (list[at] == '<' && !list.substr(at).starts_with("<unnamed>"));
    depth += opens - closes;
    if (list[at] != ',' || depth > 0) continue;
    add(trim(list.substr(begin, at - begin)), option);
    begin = at + 1;
  }
  add(trim(list.substr(begin)), option);
}

void KernelSelection::add(std::string_view text, std::string_view option) {
  if (text == range_prefix)
    throw InputError({std::string{option}}, "\"range:\" needs the name of a range, layer or operator");
  Item item{std::string{text}};
  item.is_span = text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0 || text[0] == '-';
  if (item.is_span) {
    const std::size_t dash = text.find('-');
    bool valid = read_id(text.substr(0, dash), item.first);
    item.last = dash == std::string_view::npos ? item.first : never;
    if (dash != std::string_view::npos && dash + 1 < text.size()) valid &= read_id(text.substr(dash + 1), item.last);
    if (!valid || item.last < item.first) {
      throw InputError(fmt::format("{}: \"{}\" is not an id, a span such as 3-7 or 10-, or a name", option, text));
    }
  }
  items_.push_back(std::move(item));
}

bool KernelSelection::includes(KernelId id, const sys::KernelCode& code, const sys::OpenRange* range) {
  bool included = false;
  for (Item& item : items_) {
    const bool matches = item.is_span ? item.first <= id && id <= item.last : is_meant(item.text, code, range);
    item.matches += matches;
    included |= matches;
  }
  return included;
}

bool KernelSelection::is_spent() const {
  return !empty() && std::ranges::all_of(items_, [](const Item& item) {
    return item.is_span && item.matches > item.last - item.first;
  });
}

std::vector<std::string> KernelSelection::unmatched() const {
  std::vector<std::string> texts;
  for (const Item& item : items_) {
    if (item.matches == 0) texts.push_back(item.text);
  }
  return texts;
}

}  // namespace warpsight::device
