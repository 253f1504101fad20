#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/config/gpgpusim/options.h"

// The values of GPGPU-Sim's options. Each reader throws InputError at the option's place. Numbers are doubles, like
// those that a Draft takes, so that no product of them overflows before its range is checked.

namespace warpsight::config::gpgpusim {

[[noreturn]] void refuse(const Option& option, std::string_view wanted);

std::vector<std::string> split(std::string_view text, char separator);

/// Decimal, hex or octal.
double integer(const Option& option);

/// At least `least` decimal numbers, none negative. `form` shows the user what is wanted.
std::vector<double> numbers(const Option& option, char separator, std::size_t least, std::string_view form);

struct Cache {
  bool present = true;
  bool sectored = false, writes_back = false;
  double sets = 0, line_bytes = 0, ways = 0;
  char eviction = 'L', write_allocation = 'N', indexing = 'L';
  double mshrs = 0, port_bytes = 0;  ///< 0 if not given.

  double bytes() const { return sets * line_bytes * ways; }
};

Cache cache(const Option& option);

/// In DRAM clocks.
struct DramTiming {
  double banks = 0, rrd = 0, rcd = 0, rp = 0, rc = 0, cdlr = 0;
  double groups = 0, ccd = 0, ccdl = 0, ras = 0, cl = 0, wl = 0, wr = 0, rtpl = 0;  ///< 0 if left out.
};

DramTiming dram_timing(const Option& option);

}  // namespace warpsight::config::gpgpusim
