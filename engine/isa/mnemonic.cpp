#include "engine/isa/mnemonic.h"

#include <charconv>
#include <optional>

#include "support/check.h"

namespace warpsight::isa {
namespace {

/// PTX allows a blank, a comment or a constant bank after a word.
std::string_view first_word(std::string_view text) { return text.substr(0, text.find_first_of(". \t\r\n/[")); }

std::optional<MatrixShape> parse_shape(std::string_view word) {
  const auto take = [&](char letter, unsigned& size) {
    if (!word.starts_with(letter)) return false;
    const auto [end, error] = std::from_chars(word.data() + 1, word.data() + word.size(), size);
    word.remove_prefix(static_cast<std::size_t>(end - word.data()));
    return error == std::errc{} && size < 1000;
  };
  MatrixShape shape;
  const bool parses = take('m', shape.m) && take('n', shape.n) && (word.empty() || take('k', shape.k));
  return parses && word.empty() ? std::optional{shape} : std::nullopt;
}

Modifier parse_modifier(std::string_view word) {
  if (const Modifier listed = modifier_named(word); listed != Modifier::Unknown) return listed;
  if (const std::size_t colons = word.find("::"); colons != std::string_view::npos) {
    return modifier_named(word.substr(0, colons + 2));
  }
  return parse_shape(word) ? Modifier::OtherShape : Modifier::Unknown;
}

}  // namespace

Opcode opcode_of(std::string_view text) { return opcode_named(first_word(text)); }

std::vector<std::string> ptx_opcode_spellings() {
  std::vector<std::string> spellings;
  for (const OpcodeInfo& entry : std::span{opcode_table}.subspan(1)) {
    if ((entry.traits & trait::internal) == 0) spellings.emplace_back(entry.spelling);
  }
  std::ranges::sort(spellings);
  return spellings;
}

Mnemonic Mnemonic::parse(std::string_view text) {
  Mnemonic parsed;
  parsed.opcode_ = opcode_of(text);
  parsed.text_ = first_word(text);
  for (std::size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.', dot + 1)) {
    const std::string_view word = first_word(text.substr(dot + 1));
    if (!word.empty()) parsed.append(parse_modifier(word), word);
  }
  return parsed;
}

void Mnemonic::append(Modifier modifier, std::string_view word) {
  WARPSIGHT_CHECK(!word.empty());
  modifiers_.push_back(modifier);
  (text_ += '.') += word;
}

Modifier Mnemonic::find(Category category) const {
  const auto found = std::ranges::find(modifiers_, category, category_of);
  return found == modifiers_.end() ? Modifier::Unknown : *found;
}

Modifier Mnemonic::find(std::initializer_list<Modifier> choices) const {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  return found == modifiers_.end() ? Modifier::Unknown : *found;
}

MatrixShape Mnemonic::shape() const {
  const auto found = std::ranges::find(modifiers_, Category::Shape, category_of);
  if (found == modifiers_.end()) return {};
  return parse_shape(modifier_text(static_cast<std::size_t>(found - modifiers_.begin()))).value();
}

unsigned Mnemonic::vector_length() const {
  return has(Modifier::V8) ? 8 : has(Modifier::V4) ? 4 : has(Modifier::V2) ? 2 : 1;
}

std::string_view Mnemonic::modifier_text(std::size_t index) const {
  WARPSIGHT_CHECK(index < modifiers_.size());
  std::string_view rest = text_;
  for (std::size_t skipped = 0; skipped <= index; ++skipped) rest.remove_prefix(rest.find('.') + 1);
  return first_word(rest);
}

Mnemonic Mnemonic::with(Modifier modifier) const {
  Mnemonic longer = *this;
  longer.append(modifier, info(modifier).spelling);
  return longer;
}

// By its text, so that a size which PTX lacks is refused by name like any unknown modifier.
Mnemonic Mnemonic::with(TypeFamily family, unsigned bits) const {
  WARPSIGHT_CHECK(among(family, {TypeFamily::Bits, TypeFamily::Unsigned, TypeFamily::Signed}));
  const char letter = family == TypeFamily::Bits ? 'b' : family == TypeFamily::Unsigned ? 'u' : 's';
  const std::string word = letter + std::to_string(bits);
  Mnemonic longer = *this;
  longer.append(modifier_of(type_named(word)), word);
  return longer;
}

Mnemonic Mnemonic::with(MatrixShape shape) const {
  const std::string word =
      'm' + std::to_string(shape.m) + 'n' + std::to_string(shape.n) + 'k' + std::to_string(shape.k);
  Mnemonic longer = *this;
  longer.append(parse_modifier(word), word);
  return longer;
}

Mnemonic Mnemonic::with_first(Modifier modifier) const {
  Mnemonic longer = parse(opcode_text()).with(modifier);
  for (std::size_t at = 0; at < modifiers_.size(); ++at) longer.append(modifiers_[at], modifier_text(at));
  return longer;
}

Mnemonic Mnemonic::with_opcode(Opcode opcode) const {
  Mnemonic changed{opcode};
  for (std::size_t at = 0; at < modifiers_.size(); ++at) changed.append(modifiers_[at], modifier_text(at));
  return changed;
}

Mnemonic Mnemonic::without(std::initializer_list<Modifier> unwanted) const {
  Mnemonic shorter = parse(opcode_text());
  for (std::size_t at = 0; at < modifiers_.size(); ++at) {
    if (!among(modifiers_[at], unwanted)) shorter.append(modifiers_[at], modifier_text(at));
  }
  return shorter;
}

Mnemonic Mnemonic::replacing(Modifier from, Modifier to) const {
  Mnemonic changed = parse(opcode_text());
  for (std::size_t at = 0; at < modifiers_.size(); ++at) {
    const bool replaced = modifiers_[at] == from;
    changed.append(replaced ? to : modifiers_[at], replaced ? info(to).spelling : modifier_text(at));
  }
  return changed;
}

}  // namespace warpsight::isa
