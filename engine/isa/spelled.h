#pragma once

#include <string_view>

#include "engine/isa/mnemonic.h"

// Code that reads or writes PTX is clearest in PTX's own spelling: `take("ftz")`, `emit("mad.lo.s32", ...)`. These
// parameter types have the compiler look such a literal up in the tables, so that a misspelt word does not compile.

// NOLINTBEGIN(google-explicit-constructor): they exist to be converted to
namespace warpsight::isa {

/// Never defined. A compiler error that names it means that a word has no line in a .def file of engine/isa.
void word_is_missing_from_the_isa_tables();

struct SpelledOpcode {
  consteval SpelledOpcode(const char* word) : value(opcode_named(word)) {
    if (value == Opcode::Unknown) word_is_missing_from_the_isa_tables();
  }

  Opcode value;
};

struct SpelledModifier {
  constexpr SpelledModifier(Modifier modifier) : value(modifier) {}
  consteval SpelledModifier(const char* word) : value(modifier_named(word)) {
    if (value == Modifier::Unknown) word_is_missing_from_the_isa_tables();
  }

  Modifier value;
};

/// Like std::string_view, it does not own its text.
class SpelledMnemonic {
 public:
  SpelledMnemonic(const Mnemonic& mnemonic) : text_(mnemonic.text()) {}
  consteval SpelledMnemonic(const char* text) : text_(text) {
    std::size_t dot = text_.find('.');
    if (opcode_named(text_.substr(0, dot)) == Opcode::Unknown) word_is_missing_from_the_isa_tables();
    while (dot != std::string_view::npos) {
      const std::size_t first = dot + 1;
      dot = text_.find('.', first);
      if (modifier_named(text_.substr(first, dot - first)) == Modifier::Unknown) word_is_missing_from_the_isa_tables();
    }
  }

  constexpr std::string_view text() const { return text_; }

 private:
  std::string_view text_;
};

}  // namespace warpsight::isa
// NOLINTEND(google-explicit-constructor)
