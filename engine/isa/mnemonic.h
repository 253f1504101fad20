#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "engine/isa/modifier.h"
#include "engine/isa/opcode.h"

namespace warpsight::isa {

/// Whether an opcode, a modifier or a type is one of `choices`.
template <class Word>
requires std::is_enum_v<Word>
constexpr bool among(Word word, std::initializer_list<Word> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

/// The sizes that a modifier such as `m16n8k16` gives to a product of an M x K and a K x N matrix. `m8n8` has no K.
struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;
};

/// An opcode with its modifiers, such as `ld.global.f32`. It keeps its text for listings and errors, so that a word
/// which the tables lack can be refused by name.
class Mnemonic {
 public:
  Mnemonic() = default;
  explicit Mnemonic(Opcode opcode) : opcode_(opcode), text_(info(opcode).spelling) {}
  /// Never fails: a word that the tables lack becomes Opcode::Unknown or Modifier::Unknown.
  static Mnemonic parse(std::string_view text);

  Opcode opcode() const { return opcode_; }
  /// In the order written.
  std::span<const Modifier> modifiers() const { return modifiers_; }
  bool has(Modifier modifier) const { return std::ranges::find(modifiers_, modifier) != modifiers_.end(); }
  /// The first modifier of that category, or among those choices; Modifier::Unknown if there is none.
  Modifier find(Category category) const;
  Modifier find(std::initializer_list<Modifier> choices) const;
  /// That of the first modifier of Category::Shape; all 0 if there is none.
  MatrixShape shape() const;
  /// 2, 4 or 8 with `.v2`, `.v4` or `.v8`, and otherwise 1.
  unsigned vector_length() const;

  const std::string& text() const { return text_; }
  /// How the opcode, or the modifier at `index`, was written.
  std::string opcode_text() const { return text_.substr(0, text_.find('.')); }
  std::string_view modifier_text(std::size_t index) const;

  // Each of these returns a changed copy, and the `with`s add at the end.
  Mnemonic with(Modifier modifier) const;
  Mnemonic with(Type type) const { return with(modifier_of(type)); }
  /// Adds the type `.bN`, `.uN` or `.sN`.
  Mnemonic with(TypeFamily family, unsigned bits) const;
  Mnemonic with(MatrixShape shape) const;
  /// Adds `modifier` straight after the opcode.
  Mnemonic with_first(Modifier modifier) const;
  Mnemonic with_opcode(Opcode opcode) const;
  Mnemonic without(std::initializer_list<Modifier> unwanted) const;
  /// Replaces each `from`.
  Mnemonic replacing(Modifier from, Modifier to) const;

 private:
  void append(Modifier modifier, std::string_view word);

  Opcode opcode_ = Opcode::Unknown;
  std::vector<Modifier> modifiers_;
  std::string text_;
};

/// The opcode of an instruction's text, without the cost of parsing its modifiers.
Opcode opcode_of(std::string_view text);

/// The spellings of the opcodes that a PTX file may use, sorted.
std::vector<std::string> ptx_opcode_spellings();

}  // namespace warpsight::isa
