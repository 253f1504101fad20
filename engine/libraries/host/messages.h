#pragma once

#include <string>

// Lines for the run's summary and log. Each text is given once.

namespace warpsight::libraries {

void note(const std::string& text);
/// Says that the stand-in for `library` lacks `what`, and that the program gets an error.
void report_refusal(const std::string& library, const std::string& what);

}  // namespace warpsight::libraries
