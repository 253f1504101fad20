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

const NamedValue& value_of(const Argument& argument, const NamedValues& named) {
  if (const auto found = named.find(argument.name); found != named.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : named) names.push_back(entry.first);
  const bool has_maps =
      std::ranges::any_of(named, [](const auto& entry) { return entry.second.tensor_map.has_value(); });
  throw InputError(argument.where, fmt::format("there is no buffer {}\"{}\"{}", has_maps ? "or tensor map " : "",
                                               argument.name, did_you_mean(argument.name, names)));
}

PackedArgument pack_address(Address address) {
  return pack_number(static_cast<std::int64_t>(address), {Element::Kind::Unsigned, sizeof(Address)});
}

PackedArgument pack_tensor_map(const exec::TensorMap& map) {
  constexpr std::size_t alignment = 64;
  PackedArgument packed{std::vector<std::byte>(exec::TensorMap::opaque_bytes), alignment};
  std::memcpy(packed.bytes.data(), &map, sizeof map);
  return packed;
}

/// A structure's fields are aligned as in C, and its plain numbers have 32 bits.
PackedArgument pack_value(const Argument& argument, const NamedValues& named) {
  if (argument.kind == Argument::Kind::Scalar)
    return pack_as(argument, argument.element.value_or(written_type(argument, 4)));
  if (argument.kind == Argument::Kind::Name) {
    const NamedValue& value = value_of(argument, named);
    return value.tensor_map ? pack_tensor_map(*value.tensor_map) : pack_address(value.address);
  }
  PackedArgument structure;
  for (const Argument& field : argument.fields) {
    const PackedArgument packed = pack_value(field, named);
    structure.bytes.resize(round_up(structure.bytes.size(), packed.alignment));
    structure.bytes.insert(structure.bytes.end(), packed.bytes.begin(), packed.bytes.end());
    structure.alignment = std::max(structure.alignment, packed.alignment);
  }
  structure.bytes.resize(round_up(structure.bytes.size(), structure.alignment));
  return structure;
}

PackedArgument pack_parameter(const Argument& argument, const lower::Parameter& parameter, const NamedValues& named) {
  const std::optional<Element> declared = Element::named(parameter.type);
  const bool is_scalar = parameter.bytes == 1 || parameter.bytes == 2 || parameter.bytes == 4 || parameter.bytes == 8;
  if (argument.kind == Argument::Kind::Name) {
    const NamedValue& value = value_of(argument, named);
    if (declared && !declared->is_integer()) {
      throw InputError(argument.where, fmt::format("\"{}\" is a {}, but the parameter is {}", argument.name,
                                                   value.tensor_map ? "tensor map" : "buffer", parameter.type));
    }
    if (parameter.bytes == sizeof(Address)) return pack_address(value.address);
    if (parameter.bytes == exec::TensorMap::opaque_bytes && !value.tensor_map) {
      throw InputError(argument.where,
                       fmt::format("\"{}\" is a buffer, but the parameter has 128 bytes, like a tensor map; describe "
                                   "one under [tensor_maps], and give its name here",
                                   argument.name));
    }
  }
  if (argument.kind != Argument::Kind::Scalar || argument.element || !is_scalar) return pack_value(argument, named);
  return pack_as(argument,
                 declared && declared->bytes == parameter.bytes ? *declared : written_type(argument, parameter.bytes));
}

std::string type_text(const lower::Parameter& parameter) {
  return parameter.type == "b8" && parameter.bytes > 1 ? fmt::format("a structure of {} bytes", parameter.bytes)
                                                       : parameter.type;
}

}  // namespace

std::vector<std::byte> pack_arguments(const LaunchEntry& launch, const lower::Program& kernel,
                                      const NamedValues& named) {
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
    const std::vector<std::byte> bytes = pack_parameter(argument, parameter, named).bytes;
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
