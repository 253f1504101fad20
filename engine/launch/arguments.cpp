#include "engine/launch/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/text.h"

namespace warpsight::launch {
namespace {

struct PackedArgument {
  std::vector<std::byte> bytes;
  std::size_t alignment = 1;
};

PackedArgument pack_number(const Number& number, Element element) {
  PackedArgument packed{std::vector<std::byte>(element.bytes), element.bytes};
  element.store(number, packed.bytes.data());
  return packed;
}

/// PTX does not say whether an integer is signed: nvcc declares an `int` as .u32.
PackedArgument pack_as(const Argument& argument, Element element) {
  const bool fits = element.is_integer() ? Element{Element::Kind::Signed, element.bytes}.holds(argument.number) ||
                                               Element{Element::Kind::Unsigned, element.bytes}.holds(argument.number)
                                         : element.holds(argument.number);
  if (!fits)
    throw InputError(argument.where, fmt::format("{} cannot hold {}", element.name(), as_double(argument.number)));
  return pack_number(argument.number, element);
}

/// What a number is as it was written: a float or an integer of `bytes`.
Element written_type(const Argument& argument, unsigned bytes) {
  return {std::holds_alternative<double>(argument.number) && bytes > 1 ? Element::Kind::Float : Element::Kind::Signed,
          bytes};
}

Address buffer_address(const Argument& argument, const BufferAddresses& buffers) {
  if (const auto found = buffers.find(argument.buffer); found != buffers.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& buffer : buffers) names.push_back(buffer.first);
  throw InputError(argument.where,
                   fmt::format("there is no buffer \"{}\"{}", argument.buffer, did_you_mean(argument.buffer, names)));
}

/// A structure's fields are aligned as in C, and its plain numbers have 32 bits.
PackedArgument pack_value(const Argument& argument, const BufferAddresses& buffers) {
  if (argument.kind == Argument::Kind::Scalar)
    return pack_as(argument, argument.element.value_or(written_type(argument, 4)));
  if (argument.kind == Argument::Kind::Buffer) {
    return pack_number(static_cast<std::int64_t>(buffer_address(argument, buffers)),
                       {Element::Kind::Unsigned, sizeof(Address)});
  }
  PackedArgument structure;
  for (const Argument& field : argument.fields) {
    const PackedArgument packed = pack_value(field, buffers);
    structure.bytes.resize(round_up(structure.bytes.size(), packed.alignment));
    structure.bytes.insert(structure.bytes.end(), packed.bytes.begin(), packed.bytes.end());
    structure.alignment = std::max(structure.alignment, packed.alignment);
  }
  structure.bytes.resize(round_up(structure.bytes.size(), structure.alignment));
  return structure;
}

PackedArgument pack_parameter(const Argument& argument, const lower::Parameter& parameter,
                              const BufferAddresses& buffers) {
  const std::optional<Element> declared = Element::named(parameter.type);
  const bool is_scalar = parameter.bytes == 1 || parameter.bytes == 2 || parameter.bytes == 4 || parameter.bytes == 8;
  if (argument.kind == Argument::Kind::Buffer && declared && !declared->is_integer()) {
    throw InputError(argument.where,
                     fmt::format("\"{}\" is a buffer, but the parameter is {}", argument.buffer, parameter.type));
  }
  if (argument.kind != Argument::Kind::Scalar || argument.element || !is_scalar) return pack_value(argument, buffers);
  return pack_as(argument,
                 declared && declared->bytes == parameter.bytes ? *declared : written_type(argument, parameter.bytes));
}

std::string type_text(const lower::Parameter& parameter) {
  return parameter.type == "b8" && parameter.bytes > 1 ? fmt::format("a structure of {} bytes", parameter.bytes)
                                                       : parameter.type;
}

}  // namespace

std::vector<std::byte> pack_arguments(const LaunchEntry& launch, const lower::Program& kernel,
                                      const BufferAddresses& buffers) {
  if (launch.arguments.size() != kernel.parameters.size()) {
    std::vector<std::string> types;
    for (const lower::Parameter& parameter : kernel.parameters) types.push_back(type_text(parameter));
    throw InputError(launch.where, fmt::format("`args` has {} values, but the kernel takes {} ({})",
                                               launch.arguments.size(), types.size(), join(types)));
  }
  std::vector<std::byte> parameters(kernel.parameter_bytes);
  for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
    const Argument& argument = launch.arguments[index];
    const lower::Parameter& parameter = kernel.parameters[index];
    const std::vector<std::byte> bytes = pack_parameter(argument, parameter, buffers).bytes;
    // A structure with an `alignas` is padded further than its fields say.
    const bool is_padded =
        argument.kind == Argument::Kind::Structure && round_up(bytes.size(), std::size_t{16}) == parameter.bytes;
    if (bytes.size() != parameter.bytes && !is_padded) {
      throw InputError(argument.where, fmt::format("argument {} has {} bytes, but its parameter is {}", index + 1,
                                                   bytes.size(), type_text(parameter)));
    }
    std::copy(bytes.begin(), bytes.end(), parameters.begin() + parameter.offset);
  }
  return parameters;
}

}  // namespace warpsight::launch
