#include "engine/ptx/assembler_options.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>

#include "engine/ptx/module.h"

namespace warpsight::ptx {
namespace {

/// Of "128" or of "16,8", which is a block's shape. Nothing for 0 and for other text.
std::optional<std::uint32_t> product_of(std::string_view numbers) {
  std::uint32_t product = 1;
  for (const char* at = numbers.begin();; ++at) {
    std::uint32_t number = 0;
    at = std::from_chars(at, numbers.end(), number).ptr;
    product *= number;
    if (at == numbers.end() || *at != ',') return product == 0 ? std::nullopt : std::optional{product};
  }
}

void choose_operator(AssemblerOptions::CacheOperator& chosen, std::string_view name, bool forced) {
  constexpr std::array known{"ca", "cg", "cs", "lu", "cv", "wb", "wt"};
  if (std::ranges::find(known, name) != known.end() && forced >= chosen.forced) chosen = {std::string{name}, forced};
}

/// Returns whether `value` belongs to the option, which has none otherwise.
bool take_option(AssemblerOptions& options, std::string_view name, std::string_view value) {
  constexpr std::uint32_t fewest_registers = 32;
  const auto is = [&](std::string_view brief, std::string_view full) { return name == brief || name == full; };
  const auto note = [&](bool matters) {
    if (matters) options.not_imitated.push_back(std::string{name} + (name == "-O" ? "" : "=") + std::string{value});
  };
  if (is("-maxrregcount", "--maxrregcount")) {
    options.max_registers = value == "archmin" ? fewest_registers : product_of(value);
  } else if (is("-maxntid", "--maxntid")) {
    options.max_threads = product_of(value);
  } else if (is("-minnctapersm", "--minnctapersm")) {
    options.min_blocks_per_sm = product_of(value);
  } else if (is("-dlcm", "--def-load-cache") || is("-flcm", "--force-load-cache")) {
    choose_operator(options.loads, value, is("-flcm", "--force-load-cache"));
  } else if (is("-dscm", "--def-store-cache") || is("-fscm", "--force-store-cache")) {
    choose_operator(options.stores, value, is("-fscm", "--force-store-cache"));
  } else if (is("-fmad", "--fmad")) {
    options.fuses_products = value != "false";
  } else if (is("-O", "--opt-level")) {
    options.optimizes &= value != "0";
    note(value == "1" || value == "2");
  } else if (is("-Ofc", "--Ofast-compile")) {
    note(value != "0");
  } else if (is("-regUsageLevel", "--register-usage-level")) {
    note(value != "5");
  } else if (is("-func-maxrregcount", "--device-function-maxrregcount") || is("-sanitize", "--sanitize")) {
    note(true);
  } else {
    options.overrides_directives |= is("-override-directive-values", "--override-directive-values");
    options.optimizes &= !is("-g", "--device-debug");
    if (is("-opt-fp-atomics", "--optimize-float-atomics") || name.ends_with("-legacy-bar-warp-wide-behavior"))
      options.not_imitated.emplace_back(name);
    return false;
  }
  return true;
}

}  // namespace

AssemblerOptions AssemblerOptions::parse(std::string_view command_line) {
  std::istringstream stream{std::string{command_line}};
  const std::vector<std::string> words{std::istream_iterator<std::string>{stream}, {}};
  AssemblerOptions options;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    if (const std::size_t equals = word.find('='); equals != std::string_view::npos) {
      take_option(options, word.substr(0, equals), word.substr(equals + 1));
    } else if (word.size() == 3 && word.starts_with("-O")) {
      take_option(options, "-O", word.substr(2));
    } else if (take_option(options, word, at + 1 < words.size() ? words[at + 1] : "")) {
      ++at;
    }
  }
  return options;
}

void AssemblerOptions::apply_limits(Function& kernel) const {
  const bool has_bounds = kernel.max_block || kernel.required_block;
  if (max_registers) {
    if (overrides_directives || (!kernel.max_registers && !has_bounds)) kernel.max_registers = max_registers;
    return;
  }
  if (max_threads && (overrides_directives || !has_bounds)) {
    kernel.max_block = Dim3{*max_threads, 1, 1};
    kernel.required_block.reset();
  }
  if (min_blocks_per_sm && (overrides_directives || !kernel.min_blocks_per_sm))
    kernel.min_blocks_per_sm = min_blocks_per_sm;
}

}  // namespace warpsight::ptx
