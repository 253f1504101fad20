#pragma once

#include <span>
#include <string>

#include "engine/exec/memory/access.h"

// Functions that PTX declares and leaves to the system. They touch what all SMs share, so they run at the edge, lane
// after lane.

namespace warpsight::exec {

/// One lane's call.
struct BuiltinCall {
  const Op& op;
  Context& context;
  unsigned lane;
  std::span<const u64> arguments;  ///< A structure is passed as its words.

  // Memory by generic addresses. A bad one faults.
  void read(Address address, std::span<std::byte> data) const;
  void write(Address address, std::span<const std::byte> data) const;
  std::string read_text(Address address) const;

  template <class T>
  T read(Address address) const {
    T value{};
    read(address, std::as_writable_bytes(std::span{&value, 1}));
    return value;
  }
  template <class T>
  void put(Address address, const T& value) const {
    write(address, std::as_bytes(std::span{&value, 1}));
  }
};

struct Builtin {
  std::string_view name;
  unsigned arguments = 0;
  u64 (*run)(const BuiltinCall& call) = nullptr;
};

/// Null if there is none of this name.
const Builtin* find_builtin(std::string_view name);

/// `callee` is the index of the operand that names it.
void decode_builtin_call(Decoder& decoder, std::size_t callee);

u64 print_formatted(const BuiltinCall& call);

/// Null if the device runtime has no such function, under its current or its older name.
const Builtin* find_runtime_function(std::string_view name);

}  // namespace warpsight::exec
