#include "logformat/live/breaks.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/text.h"

namespace warpsight::log {
namespace {

/// What a break may call a kernel.
std::vector<std::string> names_of(const std::string& demangled) {
  const std::string name = short_kernel_name(demangled);
  return {demangled, name, name.substr(0, name.find('<'))};
}

}  // namespace

std::optional<std::uint64_t> parse_cycles(std::string_view text) {
  std::string digits{text};
  std::erase(digits, ',');
  double number = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (result.ec != std::errc{} || result.ptr != digits.data() + digits.size()) return {};
  if (!(number >= 0 && number < 0x1p53) || number != std::floor(number)) return {};
  const auto cycles = static_cast<std::uint64_t>(number);
  return digits == text || format_count(cycles) == text ? std::optional{cycles} : std::nullopt;
}

void Breaks::add(const std::string& text, std::uint64_t cycle) {
  constexpr std::size_t most_breaks = 64;
  constexpr std::string_view kernel_word = "kernel ";
  if (text.empty() || text == "kernel")
    throw InputError("a break needs a cycle, `kernel ID`, `kernel NAME` or a formula");
  if (breaks_.size() == most_breaks) throw InputError("a run can have at most 64 breaks");
  Break added{text, parse_cycles(text)};
  if (added.cycle) {
    if (*added.cycle < cycle) throw InputError("the run is past cycle " + text + ", at " + format_count(cycle));
  } else if (text.starts_with(kernel_word)) {
    added.kernel = trim(std::string_view{text}.substr(kernel_word.size()));
  } else {
    added.formula.emplace(text, layout_, core_hz_);
  }
  breaks_.push_back(std::move(added));
}

void Breaks::remove(const std::string& text) {
  if (breaks_.remove_if([&](const Break& condition) { return condition.text == text; }) != 0) return;
  throw InputError("there is no break \"" + text + (breaks_.empty() ? "\"" : "\"; there are: " + join(texts())));
}

bool Breaks::names_kernels() const {
  return std::ranges::any_of(breaks_, [](const Break& condition) { return !condition.kernel.empty(); });
}

std::vector<BreakInfo> Breaks::describe(const std::vector<std::string>& loaded) const {
  std::vector<std::string> known;
  const auto learn = [&](const std::string& name) { std::ranges::copy(names_of(name), std::back_inserter(known)); };
  if (names_kernels()) {
    std::ranges::for_each(launched_, learn);
    std::ranges::for_each(loaded, learn);
  }
  std::vector<BreakInfo> all;
  for (const Break& condition : breaks_) {
    BreakInfo& info = all.emplace_back(BreakInfo{condition.text});
    if (condition.kernel.empty() || condition.hit) continue;
    if (const std::optional<std::uint64_t> id = parse_cycles(condition.kernel)) {
      if (launched_ids_.size() > *id && launched_ids_[*id])
        info.warning = "launch " + condition.kernel + " has started already";
    } else if (!known.empty() && std::ranges::count(known, condition.kernel) == 0) {
      info.warning = "no kernel so far is named \"" + condition.kernel + '"' + did_you_mean(condition.kernel, known);
    }
  }
  return all;
}

std::vector<std::string> Breaks::texts() const {
  std::vector<std::string> all;
  for (const Break& condition : breaks_) all.push_back(condition.text);
  return all;
}

std::uint64_t Breaks::next_check(std::uint64_t cycle, std::uint64_t interval) const {
  std::uint64_t next = Range{}.to;
  for (const Break& condition : breaks_) {
    if (condition.cycle) next = std::min(next, *condition.cycle);
    if (condition.formula) next = std::min(next, (cycle / interval + 1) * interval);
  }
  return next;
}

std::optional<std::string> Breaks::take_hit(std::uint64_t cycle) {
  std::vector<std::string> reached;
  breaks_.remove_if([&](const Break& condition) {
    const bool hit = condition.hit || (condition.cycle && *condition.cycle <= cycle);
    if (hit) reached.push_back(condition.text);
    return hit;
  });
  if (reached.empty()) return {};
  return join(reached);
}

bool Breaks::on_kernel(const KernelInfo& kernel) {
  const bool is_new = launched_.insert(kernel.name).second;
  launched_.insert(kernel.mangled_name);
  launched_ids_.resize(std::max<std::size_t>(launched_ids_.size(), std::size_t{kernel.id} + 1));
  launched_ids_[kernel.id] = true;
  if (!names_kernels()) return false;
  std::vector<std::string> names = names_of(kernel.name);
  names.insert(names.end(), {std::to_string(kernel.id), kernel.mangled_name});
  for (Break& condition : breaks_)
    condition.hit |= !condition.kernel.empty() && std::ranges::count(names, condition.kernel) != 0;
  return is_new;
}

void Breaks::on_sample(CountsView counts, std::uint64_t cycles, double slowness) {
  const auto all = static_cast<double>(cycles);
  // Every rate is low while no warp is on the chip, which is not what `sm.ipc < 0.1` asks about.
  if (breaks_.empty() || layout_.sum(counts, "sm.warp_states") == 0) return;
  for (Break& condition : breaks_) {
    if (condition.formula)
      condition.hit |= std::abs(condition.formula->total_of_columns(counts, {all, all, slowness, slowness})) > 0;
  }
}

}  // namespace warpsight::log
