#include "logformat/report/json.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "logformat/store/events.h"

namespace warpsight::log {

void JsonWriter::new_line() { text_.append(1, '\n').append(closers_.size(), ' '); }

void JsonWriter::put(std::string_view token) {
  if (!std::exchange(after_key_, false) && !closers_.empty()) {
    if (!first_) text_ += ',';
    if (closers_.size() <= line_depth_) {
      new_line();
    } else if (!first_) {
      text_ += ' ';
    }
  }
  first_ = false;
  text_ += token;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  put(json_string(name) + ": ");
  after_key_ = true;
  return *this;
}

void JsonWriter::open(char opening, char closing) {
  put({&opening, 1});
  closers_ += closing;
  first_ = true;
}

void JsonWriter::end() {
  const char closing = closers_.back();
  closers_.pop_back();
  if (!std::exchange(first_, false) && closers_.size() < line_depth_) new_line();
  text_ += closing;
  if (closers_.empty()) text_ += '\n';
}

void JsonWriter::value(std::string_view text) { put(json_string(text)); }
void JsonWriter::value(double number) { put(std::isfinite(number) ? fmt::format("{}", number) : "null"); }

void JsonWriter::count(std::string_view name, double number) {
  key(name).put(std::isfinite(number) ? fmt::format("{:.0f}", number) : "null");
}

std::string JsonWriter::take() { return std::exchange(text_, {}); }

}  // namespace warpsight::log
