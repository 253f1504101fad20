#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

// The syntax of gpgpusim.config and trace.config.

namespace warpsight::config::gpgpusim {

struct Option {
  std::string name;   ///< As written, without its dash.
  std::string value;  ///< "1" if none was given.
  Location where;
};

/// Whether `text` begins, after any comments, with `-name`.
bool looks_like_options(std::string_view text);

/// The options of `text` in order, with those of the files that it includes by `-config`.
std::vector<Option> read_options(std::string_view text, const std::string& file);

}  // namespace warpsight::config::gpgpusim
