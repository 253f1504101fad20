#include "engine/ptx/builder.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <stdexcept>

#include "support/error.h"

namespace warpsight::ptx {
namespace {

constexpr Bytes max_variable_bytes = Bytes{1} << 48;

std::uint32_t small_number(std::uint64_t value) {
  if (value >= none) throw std::domain_error(std::to_string(value) + " is too large here");
  return static_cast<std::uint32_t>(value);
}

unsigned leading_number(std::string_view text) {
  unsigned value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

std::uint64_t key_of(const SourcePosition& at) {
  return std::uint64_t{at.file} << 48 ^ std::uint64_t{at.column} << 32 ^ at.line;
}

}  // namespace

Builder::Builder(std::string name, std::shared_ptr<const std::string> text) {
  module_.units.push_back({.name = std::move(name), .text = std::move(text)});
}

/// A function's last parameter may be an array with no size. It gets room for the largest that any caller declares.
void Builder::size_open_parameters() {
  Bytes largest = 0;
  for (const Function& function : module_.functions) {
    for (const Declaration& declared : function.body.declarations) {
      if (declared.space == StateSpace::Parameter) largest = std::max(largest, declared.bytes);
    }
  }
  for (Function& function : module_.functions) {
    if (function.is_kernel || function.parameters.empty() || function.parameters.back().bytes != 0) continue;
    function.parameters.back().bytes = largest;
    function.last_parameter_is_open = true;
  }
}

Module Builder::finish() {
  size_open_parameters();
  for (Variable& variable : module_.variables) {
    for (Relocation& relocation : variable.relocations) {
      relocation.symbol = std::string{module_.resolve(0, relocation.symbol)};
      if (module_.find_variable(relocation.symbol) || module_.find_function(relocation.symbol)) continue;
      throw InputError({unit().name, variable.line}, relocation.symbol + " is not declared");
    }
  }
  return std::move(module_);
}

void Builder::version(std::string_view text) {
  unit().version = leading_number(text) * 10 + leading_number(text.substr(text.find('.') + 1));
}

void Builder::target(std::string_view name) {
  if (!name.starts_with("sm_") && !name.starts_with("compute_")) return;  // An option, such as `debug`.
  unit().architecture = leading_number(name.substr(name.find('_') + 1));
}

void Builder::address_size(std::uint64_t bits) {
  if (bits != 64) throw std::domain_error("only .address_size 64 is supported");
}

void Builder::source_file(std::uint64_t number, std::string_view path) {
  std::string& unescaped = unit().source_files[small_number(number)];
  unescaped.clear();
  const auto is_octal = [&](std::size_t at) { return at < path.size() && path[at] >= '0' && path[at] <= '7'; };
  for (std::size_t at = 0; at < path.size(); ++at) {
    if (path[at] == '\\' && is_octal(at + 1) && is_octal(at + 2) && is_octal(at + 3)) {
      unescaped += static_cast<char>((path[at + 1] & 7) << 6 | (path[at + 2] & 7) << 3 | (path[at + 3] & 7));
      at += 3;
    } else {
      if (path[at] == '\\' && at + 1 < path.size() && (path[at + 1] == '\\' || path[at + 1] == '"')) ++at;
      unescaped += path[at];
    }
  }
}

void Builder::alias(std::string_view name, std::string_view target) {
  if (!module_.find_function(target)) throw std::domain_error(std::string{target} + " is not a declared function");
  unit().renamed[std::string{name}] = target;
}

void Builder::begin_declaration(StateSpace space) {
  declared_ = {.space = space, .scope = in_function() ? scope_ : 0};
  alignment_ = 0;
  managed_ = describes_pointee_ = false;
}

void Builder::align(std::uint64_t bytes) {
  if (!std::has_single_bit(bytes)) throw std::domain_error("an alignment must be a power of two");
  if (!describes_pointee_) alignment_ = small_number(bytes);
}

void Builder::opaque_type(StateSpace space) {
  declared_.type = "b64";
  if (declared_.space != StateSpace::Parameter) declared_.space = space;
}

void Builder::attribute(std::string_view name) {
  if (name != "managed" && name != "unified") throw std::domain_error("unknown attribute ." + std::string{name});
  managed_ |= name == "managed";
}

void Builder::unified_address(std::string_view suffix) {
  if (suffix != "unified") throw std::domain_error("unexpected ." + std::string{suffix} + " after an address");
  operand(Operand::Form::Address);
}

void Builder::begin_name(std::string_view name, std::uint64_t range) {
  if (declared_.type.empty()) throw std::domain_error(std::string{name} + " is declared without a type");
  declared_.name = name;
  declared_.range = small_number(range);
  declared_.line = line;
  dimensions_.clear();
  initializer_.reset();
}

void Builder::dimension(std::uint64_t length) {
  if (length == 0 && !dimensions_.empty()) throw std::domain_error("only the first dimension may be left open");
  dimensions_.push_back(length);
}

void Builder::size_declaration() {
  const unsigned element_bytes = ceil_div(type_bits(declared_.type), 8) * declared_.vector;
  declared_.alignment = alignment_ != 0 ? alignment_ : element_bytes;
  Bytes bytes = element_bytes;
  for (const std::uint64_t length : dimensions_) {
    if (length > max_variable_bytes / bytes) throw std::domain_error(std::string{declared_.name} + " is too large");
    bytes *= std::max<std::uint64_t>(length, 1);
  }
  declared_.bytes = !dimensions_.empty() && dimensions_.front() == 0 ? 0 : bytes;
  if (role_ != Role::Variable || declared_.space == StateSpace::Register) return;
  variable_ = {.name = in_function() ? module_name(declared_) : std::string{declared_.name},
               .space = declared_.space,
               .linkage = in_function() ? Linkage::Internal : linkage_,
               .managed = managed_,
               .bytes = declared_.bytes,
               .alignment = declared_.alignment,
               .type_bytes = ceil_div(type_bits(declared_.type), 8U),
               .line = declared_.line};
}

void Builder::begin_initializer() {
  if (declared_.space < StateSpace::Global) {
    throw std::domain_error("only global and constant variables can have an initializer");
  }
  size_declaration();
  if (declared_.vector > 1) dimensions_.push_back(declared_.vector);
  initializer_.emplace(variable_, declared_.type, dimensions_);
}

void Builder::end_name() {
  if (!initializer_) size_declaration();
  initializer_.reset();
  switch (role_) {
    case Role::Result: return function_.results.push_back(declared_);
    case Role::Parameter: return function_.parameters.push_back(declared_);
    case Role::Prototype: return;
    case Role::Variable: break;
  }
  // Before PTX 1.4 a kernel declared its parameters in its body.
  if (declared_.space == StateSpace::Parameter && in_function() && function_.is_kernel && unit().version < 14)
    return function_.parameters.push_back(declared_);
  if (in_function()) {
    function_.body.declarations.push_back(declared_);
    if (declared_.space < StateSpace::Global) return;
  } else if (declared_.space < StateSpace::Shared) {
    if (declared_.space == StateSpace::Parameter || unit().version >= 30)
      throw std::domain_error("a register, parameter or local variable must be declared in a function");
    return unit().thread_variables.push_back(declared_);
  }
  module_.add(std::move(variable_));
}

void Builder::begin_function(bool is_kernel) {
  function_ = {.is_kernel = is_kernel, .linkage = linkage_, .line = line};
  if (is_kernel) function_.body.declarations = unit().thread_variables;
  guard_ = position_ = none;
  first_term_ = first_operand_ = 0;
  latest_positions_.clear();
  role_ = Role::Result;
}

void Builder::function_name(std::string_view name) {
  function_.name = name;
  role_ = Role::Parameter;
}

void Builder::tuning(std::string_view directive) {
  std::vector<std::uint64_t> numbers = std::move(numbers_);
  numbers_.clear();
  if (role_ == Role::Prototype) return;
  const auto shape = [&](std::size_t most) {
    if (numbers.empty() || numbers.size() > most || std::ranges::find(numbers, 0) != numbers.end()) {
      throw std::domain_error('.' + std::string{directive} + " needs " + (most == 1 ? "a number" : "1 to 3 numbers") +
                              " above 0");
    }
    numbers.resize(3, 1);
    return Dim3{small_number(numbers[0]), small_number(numbers[1]), small_number(numbers[2])};
  };
  if (directive == "maxntid") {
    function_.max_block = shape(3);
  } else if (directive == "reqntid") {
    function_.required_block = shape(3);
  } else if (directive == "reqnctapercluster") {
    function_.required_cluster = shape(3);
  } else if (directive == "maxnreg") {
    function_.max_registers = shape(1).x;
  } else if (directive == "minnctapersm" || directive == "maxnctapersm") {
    function_.min_blocks_per_sm = shape(1).x;
  } else if (directive == "maxclusterrank") {
    function_.max_cluster_blocks = shape(1).x;
  } else if (directive == "explicitcluster") {
    function_.needs_cluster = true;
  } else if (directive == "blocksareclusters") {
    function_.grid_counts_clusters = true;
  } else if (directive != "noreturn" && !directive.starts_with("abi_preserve")) {
    throw std::domain_error("unknown directive ." + std::string{directive});
  }
}

void Builder::end_function(bool defined) {
  function_.defined = defined;
  role_ = Role::Variable;
  module_.add(std::move(function_));
}

void Builder::end_bare_prototype() {
  if (function_.is_kernel) throw std::domain_error("the kernel " + function_.name + " lacks its body");
  end_function(false);
}

void Builder::open_scope() {
  role_ = Role::Variable;
  function_.body.parent_scopes.push_back(scope_);
  scope_ = static_cast<std::uint32_t>(function_.body.parent_scopes.size() - 1);
}

std::uint32_t Builder::add_position(const SourcePosition& at) {
  function_.body.positions.push_back(at);
  return latest_positions_[key_of(at)] = static_cast<std::uint32_t>(function_.body.positions.size() - 1);
}

void Builder::position(const SourcePosition& at, const std::optional<SourcePosition>& inlined_at) {
  SourcePosition chained = at;
  if (inlined_at) {
    // The caller's own chain was given by the latest `.loc` of its place.
    const auto caller = latest_positions_.find(key_of(*inlined_at));
    chained.inlined_at = caller == latest_positions_.end() ? add_position(*inlined_at) : caller->second;
  }
  position_ = add_position(chained);
}

void Builder::term(const Token& token) {
  Term& added = function_.body.terms.emplace_back(token);
  if (added.kind == Term::Kind::Name && added.name == "_") added.kind = Term::Kind::Sink;
}

void Builder::operand(Operand::Form form) {
  const auto end = static_cast<std::uint32_t>(function_.body.terms.size());
  function_.body.operands.push_back({form, first_term_, end - first_term_});
  first_term_ = end;
}

void Builder::guard(const Token& predicate) {
  term(predicate);
  guard_ = first_term_++;
}

void Builder::statement(Statement::Kind kind, std::string_view text, std::uint32_t first_line) {
  const auto end = static_cast<std::uint32_t>(function_.body.operands.size());
  function_.body.statements.push_back(
      {kind, text, guard_, first_operand_, end - first_operand_, scope_, first_line, position_});
  first_operand_ = end;
  guard_ = none;
}

}  // namespace warpsight::ptx
