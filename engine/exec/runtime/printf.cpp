// `vprintf`. The format comes from the simulated program, so the host's printf only ever sees one conversion that has
// been checked, with an argument of the right type.

#include <cstdio>

#include "engine/exec/runtime/builtins.h"
#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

class Printer {
 public:
  explicit Printer(const BuiltinCall& call)
      : call_(call), format_(call.read_text(call.arguments[0])), next_(call.arguments[1]) {}

  /// Returns the number of arguments, as the card does.
  u64 print(std::string& output) {
    while (at_ < format_.size()) {
      if (format_[at_] == '%') {
        output += conversion();
      } else {
        output += format_[at_++];
      }
    }
    return taken_;
  }

 private:
  /// Each argument is aligned to its size.
  template <class T>
  T argument() {
    ++taken_;
    next_ = round_up(next_, sizeof(T)) + sizeof(T);
    return call_.read<T>(next_ - sizeof(T));
  }

  std::string take_all(const char* characters) {
    const std::size_t begin = std::exchange(at_, std::min(format_.find_first_not_of(characters, at_), format_.size()));
    return format_.substr(begin, at_ - begin);
  }

  std::string number() {
    constexpr int widest = 9999;
    if (format_[at_] != '*') return take_all("0123456789").substr(0, 4);
    ++at_;
    return std::to_string(std::clamp(argument<s32>(), -widest, widest));
  }

  template <class T>
  static std::string formatted(const std::string& specification, T value) {
    std::string text(static_cast<std::size_t>(std::max(std::snprintf(nullptr, 0, specification.c_str(), value), 0)),
                     '\0');
    std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
    return text;
  }

  std::string conversion() {
    const std::size_t begin = at_++;
    std::string specification = '%' + take_all("-+ #0");
    specification += number();
    if (format_[at_] == '.') {
      ++at_;
      if (const std::string precision = number(); !precision.starts_with('-')) specification += '.' + precision;
    }
    const std::string length = take_all("hl");
    const char kind = at_ < format_.size() ? format_[at_++] : '\0';
    const auto is_one_of = [&](std::string_view kinds) { return kinds.find(kind) != std::string_view::npos; };
    if (kind == '%') return "%";
    if (is_one_of("diouxX")) {
      if (length.empty() || length == "h" || length == "hh")
        return formatted(specification + length + kind, argument<s32>());
      return formatted(specification + "ll" + kind, argument<long long>());
    }
    if (is_one_of("eEfFgGaA")) return formatted(specification + kind, argument<double>());
    if (kind == 'c') return formatted(specification + kind, argument<s32>());
    if (kind == 's') return formatted(specification + kind, call_.read_text(argument<Address>()).c_str());
    if (kind == 'p') return formatted(specification + kind, argument<void*>());
    return format_.substr(begin, at_ - begin);
  }

  const BuiltinCall& call_;
  std::string format_;
  std::size_t at_ = 0;
  Address next_;
  u64 taken_ = 0;
};

}  // namespace

u64 print_formatted(const BuiltinCall& call) {
  return call.arguments[0] == 0 ? ~u64{0} : Printer{call}.print(call.context.device.output);
}

}  // namespace warpsight::exec
