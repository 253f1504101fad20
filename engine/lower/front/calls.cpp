// Parameters and calls. A `.param` variable of a device function or of a call is a row of 32-bit registers. Arguments
// and results travel in the Fixed words, whoever is called.

#include <fmt/core.h>

#include <algorithm>

#include "engine/lower/front/translator.h"
#include "engine/ptx/constant.h"

namespace warpsight::lower {
namespace {

constexpr Bytes max_argument_bytes = 32_KiB;

bool takes_address(const ptx::Body& body, std::string_view name) {
  return std::ranges::any_of(body.statements, [&](const ptx::Statement& statement) {
    const auto operands = body.operands_of(statement);
    return operands.size() == 2 && operands[1].term_count == 1 && body.terms[operands[1].first_term].name == name &&
           among(isa::opcode_of(statement.text), {Opcode::Mov, Opcode::Cvta});
  });
}

/// The instruction that takes a value of `form`'s type into a register of `width` bits.
Mnemonic widening(const Form& form, unsigned width) {
  if (width <= form.bits) return Mnemonic{Opcode::Mov}.with(TypeFamily::Bits, std::max(form.bits, 16U));
  const TypeFamily family = form.is_signed() ? TypeFamily::Signed : TypeFamily::Unsigned;
  return Mnemonic{Opcode::Cvt}.with(family, width).with(family, form.bits);
}

}  // namespace

Arg Translator::fixed_word(std::uint32_t index) {
  tables_.fixed_words = std::max(tables_.fixed_words, index + 1);
  return {.kind = Arg::Kind::Fixed, .index = index};
}

const Translator::Words& Translator::words_of(const ptx::Declaration& declared) {
  if (declared.bytes > max_argument_bytes)
    fail(std::string{declared.name} + " is past the limit of 32 KiB for an argument");
  Words& words = words_[&declared];
  while (words.size() * 4 < declared.bytes) words.push_back(add_register(32));
  return words;
}

std::vector<Arg> Translator::values_of(const ptx::Declaration& declared) {
  if (declared.space != ptx::StateSpace::Register) return words_of(declared);
  std::vector<Arg> values;
  for (unsigned element = 0; element < declared.vector; ++element) values.push_back(register_of({&declared}, element));
  return values;
}

void Translator::send(std::span<const Arg> values) {
  std::uint32_t word = 1;
  for (const Arg& value : values) {
    if (value.width > 64) fail("a 128-bit register cannot be passed to a function");
    if (value.width == 64) {
      emit("mov.b64", {in_vector(fixed_word(word)), in_vector(fixed_word(word + 1)), value});
    } else if (value.width == 1) {
      emit("selp.b32", {fixed_word(word), immediate(1), immediate(0), value});
    } else {
      copy(fixed_word(word), value);
    }
    word += ceil_div(value.width, 32U);
  }
}

void Translator::receive(std::span<const Arg> targets) {
  std::uint32_t word = 1;
  for (const Arg& target : targets) {
    if (!target.is_register() || target.width > 64) fail("a result must be a parameter or a register of up to 64 bits");
    if (target.width == 64) {
      emit("mov.b64", {target, in_vector(fixed_word(word)), in_vector(fixed_word(word + 1))});
    } else if (target.width == 1) {
      emit("setp.ne.b32", {target, fixed_word(word), immediate(0)});
    } else {
      copy(target, fixed_word(word));
    }
    word += ceil_div(target.width, 32U);
  }
}

void Translator::receive_parameters() {
  if (function_.is_kernel) {
    const std::vector<Parameter> layout = kernel_parameters(function_);
    for (std::size_t at = 0; at < layout.size(); ++at) {
      addresses_[&function_.parameters[at]] = immediate(layout[at].offset, 64);
    }
    return;
  }
  std::vector<Arg> targets;
  for (const ptx::Declaration& declared : function_.parameters) {
    const std::vector<Arg> values = values_of(declared);
    targets.insert(targets.end(), values.begin(), values.end());
  }
  receive(targets);
  for (const ptx::Declaration& declared : function_.parameters) {
    if (declared.space != ptx::StateSpace::Parameter || !takes_address(body_, declared.name)) continue;
    parameters_in_frame_ = true;
    Arg slot = address_at(frame_slot(declared));
    for (const Arg& word : words_of(declared)) {
      emit("st.local.b32", {slot, word});
      slot.bits += 4;
    }
  }
}

void Translator::return_results() {
  std::vector<Arg> results;
  for (const ptx::Declaration& declared : function_.results) {
    const std::vector<Arg> values = values_of(declared);
    results.insert(results.end(), values.begin(), values.end());
  }
  send(results);
}

const ptx::Declaration* Translator::parameter_named(const ptx::Term& term) const {
  const auto found = term.kind == ptx::Term::Kind::Name ? scopes_.find(statement_->scope, term.name) : std::nullopt;
  return found && found->declaration->space == ptx::StateSpace::Parameter ? found->declaration : nullptr;
}

bool Translator::parameter_access(const Form& form) {
  const bool loads = form.opcode == Opcode::Ld;
  const Modifier space = form.mnemonic.find({Modifier::Param, Modifier::ParamEntry, Modifier::ParamFunc});
  if ((!loads && form.opcode != Opcode::St) || space == Modifier::Unknown) return false;
  if (operands().size() != 2 || form.bits < 8)
    fail(form.mnemonic.opcode_text() + ".param takes a type and two operands");
  const ptx::Operand& address = operands()[loads ? 1 : 0];
  ptx::Term place = first_term(address);
  const ptx::Declaration* declared = parameter_named(place);
  if (declared && address.form == ptx::Operand::Form::Element) {
    const ptx::Term& index = body_.terms_of(address).back();
    if (index.kind == ptx::Term::Kind::Integer) {
      place.bits += index.bits * element_bytes(place.name);
    } else if (addresses_.contains(declared)) {
      declared = nullptr;
    } else {
      fail("this parameter cannot be indexed by a register");
    }
  }
  if (!declared || (!function_.is_kernel && addresses_.contains(declared))) {
    if (!parameters_in_frame_) return false;
    emit(decode(*tables_.form(form.mnemonic.replacing(space, Modifier::Local))));
    return true;
  }
  Node data = routine_.make(&form, {}, origin_);
  add_operand(data, operands()[loads ? 0 : 1], loads ? 0 : 1);
  const unsigned bytes = form.bits / 8;
  if (place.bits > declared->bytes || data.args.size() * bytes > declared->bytes - place.bits) {
    fail("this access is outside the parameter " + std::string{declared->name});
  }
  if (!addresses_.contains(declared) && (place.bits % std::min(bytes, 4U) != 0 || bytes > 8)) {
    fail("this access to " + std::string{declared->name} + " is misaligned or too wide");
  }
  std::uint64_t offset = place.bits;
  for (Arg value : data.args) {
    value.form = Operand::Form::Scalar;
    if (!loads) {
      store_parameter(form, value, *declared, offset);
    } else if (value.is_register()) {
      load_parameter(form, value, *declared, offset);
    } else if (value.kind != Arg::Kind::None) {
      fail("the result of ld must be a register");
    }
    offset += bytes;
  }
  return true;
}

void Translator::load_parameter(const Form& form, const Arg& target, const ptx::Declaration& declared,
                                std::uint64_t offset) {
  Arg value;
  if (const auto in_memory = addresses_.find(&declared); in_memory != addresses_.end()) {
    value = {.kind = Arg::Kind::Parameter,
             .width = static_cast<std::uint8_t>(form.bits),
             .bits = in_memory->second.bits + offset};
  } else {
    const Words& words = words_of(declared);
    value = words[offset / 4];
    if (form.bits == 64) value = compute("mov.b64", 64, {in_vector(value), in_vector(words[offset / 4 + 1])});
    if (offset % 4 != 0) value = compute("shr.u32", 32, {value, immediate(offset % 4 * 8)});
  }
  emit(widening(form, target.width), {target, value});
}

void Translator::store_parameter(const Form& form, const Arg& value, const ptx::Declaration& declared,
                                 std::uint64_t offset) {
  if (addresses_.contains(&declared)) fail("a kernel's parameters cannot be written");
  const Words& words = words_of(declared);
  const Arg& word = words[offset / 4];
  if (form.bits == 64) return emit("mov.b64", {in_vector(word), in_vector(words[offset / 4 + 1]), value});
  if (form.bits == 32 || declared.bytes * 8 == form.bits) return copy(word, value);
  emit("bfi.b32", {word, value, word, immediate(offset % 4 * 8), immediate(form.bits)});
}

std::vector<Arg> Translator::call_values(const ptx::Term& term, const ptx::Declaration* formal) {
  if (const ptx::Declaration* declared = parameter_named(term)) {
    const Words& words = words_of(*declared);
    if (const auto in_memory = addresses_.find(declared); in_memory != addresses_.end() && function_.is_kernel) {
      for (std::size_t at = 0; at < words.size(); ++at) {
        copy(words[at], {.kind = Arg::Kind::Parameter, .bits = in_memory->second.bits + 4 * at});
      }
    }
    return words;
  }
  std::vector<Arg> values;
  if (term.kind == ptx::Term::Kind::Name) {
    add_name(values, term);
    return values;
  }
  const std::string_view type = formal ? formal->type : "b32";
  return {immediate(ptx::literal_bits(term, type), std::max(ptx::type_bits(type), 32U))};
}

void Translator::call() {
  std::span<const ptx::Operand> rest = operands();
  const auto take_list = [&] {
    if (rest.empty() || rest.front().form != ptx::Operand::Form::List) return std::span<const ptx::Term>{};
    const auto terms = body_.terms_of(rest.front());
    rest = rest.subspan(1);
    return terms;
  };
  const auto results = take_list();
  if (rest.empty()) fail("call needs a function");
  std::vector<Arg> target;
  add_name(target, first_term(rest.front()));
  rest = rest.subspan(1);
  const auto arguments = take_list();

  const ptx::Function* callee = nullptr;
  if (!target[0].is_register()) {
    callee =
        target[0].kind == Arg::Kind::Symbol ? reached_.module.find_function(tables_.names[target[0].name]) : nullptr;
    if (!callee || callee->is_kernel) fail("only a device function can be called");
    if (!callee->defined) return call_builtin(target[0], results, arguments);
    const bool omits_open_parameter =
        callee->last_parameter_is_open && callee->parameters.size() == arguments.size() + 1;
    if ((callee->parameters.size() != arguments.size() && !omits_open_parameter) ||
        callee->results.size() < results.size()) {
      fail(fmt::format("{} takes {} arguments and gives {} results", callee->name, callee->parameters.size(),
                       callee->results.size()));
    }
    target = {{.kind = Arg::Kind::Routine, .index = reached_.routine_index(*callee)}};
  }
  Node node = routine_.make("call", {target[0]}, origin_);
  if (!callee) {
    for (const ptx::Function* possible : reached_.addressed_functions()) {
      if (possible->parameters.size() != arguments.size()) continue;
      node.args.push_back(
          {.kind = Arg::Kind::Routine, .operand = Arg::hidden, .index = reached_.routine_index(*possible)});
    }
  }

  std::vector<Arg> sent, received;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::vector<Arg> values = call_values(arguments[at], callee ? &callee->parameters[at] : nullptr);
    sent.insert(sent.end(), values.begin(), values.end());
  }
  for (const ptx::Term& result : results) {
    const std::vector<Arg> values = call_values(result);
    received.insert(received.end(), values.begin(), values.end());
  }
  send(sent);
  emit(std::move(node));
  receive(received);
}

void Translator::call_builtin(const Arg& symbol, std::span<const ptx::Term> results,
                              std::span<const ptx::Term> arguments) {
  const auto is_pair = [&](const ptx::Term& term) {
    const ptx::Declaration* declared = parameter_named(term);
    return declared && declared->bytes == 8 && ptx::type_bits(declared->type) == 64;
  };
  const ptx::Function& prototype = *reached_.module.find_function(tables_.names[symbol.name]);
  Node node = routine_.make("call", {}, origin_);
  std::vector<Node> unpacking;
  for (const ptx::Term& result : results) {
    std::vector<Arg> values = call_values(result);
    if (is_pair(result)) {
      const Arg whole = add_register(64);
      unpacking.push_back(routine_.make("mov.b64", {in_vector(values[0]), in_vector(values[1]), whole}, origin_));
      values = {whole};
    }
    for (const Arg& value : values) {
      if (!value.is_register()) fail("a result must be a parameter or a register");
      node.args.emplace_back(in_vector(value, 0)).written = true;
    }
  }
  node.args.emplace_back(symbol).operand = 1;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    std::vector<Arg> values =
        call_values(arguments[at], at < prototype.parameters.size() ? &prototype.parameters[at] : nullptr);
    if (is_pair(arguments[at])) values = {compute("mov.b64", 64, {in_vector(values[0]), in_vector(values[1])})};
    for (const Arg& value : values) node.args.push_back(in_vector(value, 2));
  }
  emit(std::move(node));
  for (Node& unpack : unpacking) emit(std::move(unpack));
}

}  // namespace warpsight::lower
