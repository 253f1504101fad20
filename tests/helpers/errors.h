#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "support/error.h"

namespace warpsight::testing {

/// The message of the InputError that `action` throws, or "no error".
template <class Action>
std::string input_error_of(Action&& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

inline ::testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << '"' << part << "\" is not in:\n" << text;
}

}  // namespace warpsight::testing
