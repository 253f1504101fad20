#include "engine/checkpoint/interval.h"

#include <fmt/core.h>

#include <charconv>
#include <map>

#include "logformat/live/breaks.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::checkpoint {

Interval parse_interval(std::string_view text) {
  static const std::map<std::string, double> seconds_in{{"ms", 1e-3},   {"s", 1},       {"sec", 1},
                                                        {"seconds", 1}, {"min", 60},    {"minutes", 60},
                                                        {"h", 3600},    {"hour", 3600}, {"hours", 3600}};
  const std::string_view typed = trim(text);
  double number = 0;
  const char* end = std::from_chars(typed.begin(), typed.end(), number).ptr;
  const std::string_view unit = trim({end, typed.end()});
  if (const auto found = seconds_in.find(lowercase(unit)); found != seconds_in.end() && number > 0)
    return {.time = Interval::Seconds{number * found->second}};
  if (const Cycle cycles = log::parse_cycles(typed).value_or(0); cycles > 0) return {cycles};
  throw InputError(fmt::format(
      "--checkpoint-every needs a number of cycles, or a time such as 90s, 10min or 2h, not \"{}\"", typed));
}

}  // namespace warpsight::checkpoint
