#include "engine/ptx/initializer.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace warpsight::ptx {

Initializer::Initializer(Variable& variable, std::string_view type, std::vector<std::uint64_t> dimensions)
    : variable_(variable),
      type_(type),
      element_bytes_(ceil_div(type_bits(type), 8)),
      dimensions_(std::move(dimensions)) {}

std::uint64_t Initializer::capacity(std::size_t depth) const {
  std::uint64_t elements = 1;
  for (std::size_t inner = depth; inner < dimensions_.size(); ++inner) elements *= dimensions_[inner];
  return elements;
}

void Initializer::open() {
  if (starts_.size() >= std::max<std::size_t>(dimensions_.size(), 1)) {
    throw std::domain_error("too many braces in the initializer of " + variable_.name);
  }
  starts_.push_back(next_);
}

void Initializer::close() {
  const std::uint64_t room = capacity(starts_.size() - 1);
  if (room != 0 && next_ > starts_.back() + room) {
    throw std::domain_error("too many values in the initializer of " + variable_.name);
  }
  if (room != 0) next_ = starts_.back() + room;
  starts_.pop_back();
  if (starts_.empty() && room == 0) variable_.bytes = round_up(next_, capacity(1)) * element_bytes_;
}

void Initializer::add(const Token& value) {
  if (value.kind == Term::Kind::Name && element_bytes_ != 4 && element_bytes_ != 8) {
    throw std::domain_error("an address does not fit in the elements of " + variable_.name);
  }
  place(value, 0, element_bytes_);
}

void Initializer::add_masked(std::uint64_t mask, Token value) {
  const auto shift = static_cast<unsigned>(std::countr_zero(mask));
  if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xff) throw std::domain_error("a mask must select one byte");
  if (value.kind != Term::Kind::Name) value.bits = (value.bits & mask) >> shift;
  place(value, shift / 8, 1);
}

void Initializer::place(const Token& value, unsigned first_byte, unsigned bytes) {
  if (starts_.empty() && !dimensions_.empty()) {
    throw std::domain_error("the initializer of " + variable_.name + " needs braces");
  }
  const std::uint64_t offset = next_++ * element_bytes_;
  if (offset >= max_module_bytes) {
    throw std::domain_error("the initializer of " + variable_.name + " is past the limit of 256 MiB");
  }
  variable_.initializer.resize(std::max<std::uint64_t>(variable_.initializer.size(), offset + element_bytes_));
  if (value.kind == Term::Kind::Name) {
    variable_.relocations.push_back({offset, std::string{value.name}, static_cast<std::int64_t>(value.bits),
                                     value.generic, static_cast<std::uint8_t>(first_byte),
                                     static_cast<std::uint8_t>(bytes)});
    return;
  }
  const std::uint64_t bits = literal_bits(value, type_);
  for (unsigned byte = 0; byte < std::min(bytes, 8U); ++byte) {
    variable_.initializer[offset + byte] = static_cast<std::uint8_t>(bits >> 8 * byte);
  }
}

}  // namespace warpsight::ptx
