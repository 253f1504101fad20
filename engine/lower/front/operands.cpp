// Turns the names and literals of a PTX instruction into the Args of its Node.

#include <algorithm>
#include <array>

#include "engine/lower/front/translator.h"
#include "engine/lower/ir/words.h"
#include "engine/ptx/constant.h"

namespace warpsight::lower {
namespace {

constexpr Bytes max_frame_bytes = 512_KiB;  // CUDA's limit on a thread's local memory.
constexpr std::size_t max_operands = 64;

std::string_view without_digits(std::string_view name) { return name.substr(0, name.find_first_of("0123456789")); }

bool is_special_vector(std::string_view name) {
  return among(name, "%tid %ntid %ctaid %nctaid %clusterid %nclusterid %cluster_ctaid %cluster_nctaid");
}

bool is_special(std::string_view name) {
  return among(without_digits(name),
               "%laneid %warpid %nwarpid %smid %nsmid %gridid %clock %clock_hi %pm %envreg "
               "%lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt %globaltimer %globaltimer_lo "
               "%globaltimer_hi %total_smem_size %aggr_smem_size %dynamic_smem_size %is_explicit_cluster "
               "%cluster_ctarank %cluster_nctarank %current_graph_exec") ||
         name.starts_with("%reserved_smem_offset_");
}

bool is_counter(std::string_view name) {
  return name.starts_with("%clock") || name.starts_with("%globaltimer") || name.starts_with("%pm");
}

unsigned special_width(std::string_view name) {
  if (name == "%is_explicit_cluster") return 1;
  return name.ends_with("64") || among(name, "%globaltimer %gridid %current_graph_exec") ? 64 : 32;
}

/// 0 to 3 for x, y, z and w, or for r, g, b and a.
std::size_t element_index(std::string_view suffix) {
  const std::size_t at = suffix.size() == 1 ? std::string_view{"xyzwrgba"}.find(suffix[0]) : std::string_view::npos;
  return at == std::string_view::npos ? at : at % 4;
}

Arg literal(const ptx::Term& term, const Form& form, const ptx::Operand& operand, unsigned position, bool is_last) {
  if (is_last && form.has(Modifier::L2CacheHint)) return immediate(term.bits, 64);
  if (form.opcode == Opcode::Createpolicy && form.has(Modifier::Fractional))
    return immediate(ptx::literal_bits(term, "f32"), 32);
  // Where precisions are mixed, the addend has that of the result.
  const bool is_addend = is_last && among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Fma});
  const Type type = is_addend || (form.opcode == Opcode::Slct && position < 3) ? form.type : form.source_type;
  const bool is_address = operand.form == ptx::Operand::Form::Address;
  unsigned width = std::max(bits_of(type), 32U);
  if (form.opcode == Opcode::Mov && operand.form == ptx::Operand::Form::Vector) width = form.bits / operand.term_count;
  if (form.opcode == Opcode::Mad && form.has(Modifier::Wide) && position == 3) width = 2 * form.bits;
  if (is_address) width = 64;
  if (term.kind != ptx::Term::Kind::Integer) {
    const bool packs = form.opcode == Opcode::Mov && width == 32;
    return immediate(ptx::literal_bits(term, info(packs || is_address ? Type::F32 : type).spelling), width);
  }
  if (type == Type::Pred && !among(form.opcode, {Opcode::Bar, Opcode::Barrier, Opcode::Vote}))
    return immediate(term.bits != 0, 1);
  const bool is_real = (type == Type::F32 || type == Type::F64) && !is_address &&
                       (among(form.opcode, {Opcode::Mov, Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma,
                                            Opcode::Mad, Opcode::Div, Opcode::Min, Opcode::Max, Opcode::St}) ||
                        (among(form.opcode, {Opcode::Setp, Opcode::Selp}) && position < 3));
  return immediate(is_real ? ptx::literal_bits(term, info(type).spelling) : term.bits, width);
}

Operand::Form form_of(ptx::Operand::Form form) {
  switch (form) {
    case ptx::Operand::Form::Scalar: return Operand::Form::Scalar;
    case ptx::Operand::Form::Pair: return Operand::Form::Pair;
    case ptx::Operand::Form::Address:
    case ptx::Operand::Form::Element: return Operand::Form::Address;
    default: return Operand::Form::Vector;
  }
}

}  // namespace

const ptx::Term& Translator::first_term(const ptx::Operand& operand) const {
  if (operand.term_count == 0) fail("an operand is empty");
  return body_.terms[operand.first_term];
}

Node Translator::decode(const Form& form) {
  if (operands().size() > max_operands) fail(form.mnemonic.opcode_text() + " has too many operands");
  Node node = routine_.make(&form, {}, origin_);
  node.args.reserve(operands().size());
  std::uint8_t position = 0;
  for (const ptx::Operand& operand : operands()) {
    add_operand(node, operand, position++);
    if (operand.form == ptx::Operand::Form::Address || operand.form == ptx::Operand::Form::Element)
      name_the_space(node, operand);
  }
  for (Arg& arg : node.args) {
    if (arg.written && !arg.is_register() && arg.kind != Arg::Kind::None) {
      fail("the result of " + form.mnemonic.opcode_text() + " must be a register");
    }
    if (arg.kind != Arg::Kind::Special) continue;
    // Reading a special register is an instruction of its own.
    const bool counts = is_counter(tables_.names[arg.name]);
    if (node.is(Opcode::Mov, 2)) {
      if (counts) node.form = tables_.pinned_form(Mnemonic::parse(statement_->text));
      continue;
    }
    const Arg read = add_register(arg.width);
    Node move = routine_.make_copy(read, arg, origin_);
    if (counts) move.form = tables_.pinned_form(move.form->mnemonic);
    emit(std::move(move));
    arg.assign(read);
  }
  return node;
}

void Translator::add_operand(Node& node, const ptx::Operand& operand, std::uint8_t position) {
  const Form& form = *node.form;
  const std::size_t first = node.args.size();
  Operand::Form shape = form_of(operand.form);
  for (const ptx::Term& term : body_.terms_of(operand)) {
    if (term.kind == ptx::Term::Kind::Name) {
      add_name(node.args, term);
    } else {
      node.args.push_back(term.kind == ptx::Term::Kind::Sink
                              ? Arg{}
                              : literal(term, form, operand, position, &operand == &operands().back()));
    }
  }
  if (operand.form == ptx::Operand::Form::Element) {
    const Arg index = node.args.back();
    node.args.resize(first + 1);
    const unsigned bytes = element_bytes(first_term(operand).name);
    if (index.is_register()) {
      const bool is_wide = node.args[first].width == 64;
      Arg offset = routine_.read(index.index);
      if (offset.width != node.args[first].width)
        offset = is_wide ? compute("cvt.s64.s32", 64, {offset}) : compute("cvt.u32.u64", 32, {offset});
      node.args[first] = compute(Mnemonic{Opcode::Mad}.with(Modifier::Lo).with(is_wide ? Type::S64 : Type::S32),
                                 offset.width, {offset, immediate(bytes, offset.width), node.args[first]});
    }
    node.args[first].bits += index.bits * bytes;
    if (form.opcode == Opcode::Mov || form.opcode == Opcode::Cvta) shape = Operand::Form::Scalar;
    if (Arg& base = node.args[first]; shape == Operand::Form::Scalar && base.is_register() && base.width < form.bits)
      base =
          compute("add.s64", 64, {compute("cvt.u64.u32", 64, {routine_.read(base.index)}), immediate(base.bits, 64)});
  }
  if (shape == Operand::Form::Scalar && node.args.size() > first + 1) shape = Operand::Form::Vector;
  for (std::size_t at = first; at < node.args.size(); ++at) {
    Arg& arg = node.args[at];
    if (arg.is_register() && arg.bits != 0 && (shape != Operand::Form::Address || at != first)) {
      arg = compute(Mnemonic{Opcode::Add}.with(arg.width == 64 ? Type::S64 : Type::S32), arg.width,
                    {routine_.read(arg.index), immediate(arg.bits, arg.width)});
    }
    if (arg.kind == Arg::Kind::Shared || arg.kind == Arg::Kind::Frame) {
      arg.width = shape != Operand::Form::Address && form.source_bits == 64 ? 64 : 32;
    }
    arg.form = shape;
    arg.operand = position;
    arg.written = position == 0 && form.has_result && shape != Operand::Form::Address;
  }
}

void Translator::add_name(std::vector<Arg>& args, const ptx::Term& term) {
  const std::size_t dot = term.name.find('.');
  const std::string_view name = term.name.substr(0, dot);
  const std::string_view suffix = dot == std::string_view::npos ? "" : term.name.substr(dot + 1);
  if (add_declared(args, name, suffix)) {
    // A declaration hides any other meaning.
  } else if (is_special_vector(name)) {
    add_special_vector(args, name, suffix);
  } else {
    args.push_back(is_special(name) ? special(term.name) : module_symbol(term.name));
  }
  args.back().negated = term.negated;
  args.back().bits += term.bits;
}

void Translator::add_special_vector(std::vector<Arg>& args, std::string_view name, std::string_view suffix) {
  if (!suffix.empty() && element_index(suffix) > 3) fail(std::string{name} + " has no element " + std::string{suffix});
  for (std::size_t element = 0; element < 4; ++element) {
    if (!suffix.empty() && element != element_index(suffix)) continue;
    args.push_back(element == 3 ? immediate(0) : special(std::string{name} + '.' + "xyz"[element]));
  }
}

Arg Translator::special(std::string_view name) {
  return {.kind = Arg::Kind::Special,
          .width = static_cast<std::uint8_t>(special_width(name)),
          .name = tables_.name_index(name)};
}

bool Translator::add_declared(std::vector<Arg>& args, std::string_view name, std::string_view suffix) {
  const auto found = scopes_.find(statement_->scope, name);
  if (!found) return false;
  const ptx::Declaration& declared = *found->declaration;
  switch (declared.space) {
    case ptx::StateSpace::Register:
      if (declared.vector > 1 && !suffix.empty()) {
        if (element_index(suffix) >= declared.vector)
          fail(std::string{name} + " has no element " + std::string{suffix});
        args.push_back(register_of(*found, static_cast<unsigned>(element_index(suffix))));
        break;
      }
      for (unsigned element = 0; element < declared.vector; ++element) args.push_back(register_of(*found, element));
      if (!suffix.empty()) args.back().name = tables_.name_index(suffix);
      break;
    case ptx::StateSpace::Local: args.push_back(frame_slot(declared)); break;
    case ptx::StateSpace::Parameter:
      if (!addresses_.contains(&declared)) fail("the address of " + std::string{name} + " cannot be taken");
      args.push_back(addresses_.at(&declared));
      break;
    case ptx::StateSpace::Shared:
      args.push_back({.kind = Arg::Kind::Shared,
                      .index = reached_.shared_index(&declared, {declared.bytes, declared.alignment, declared.name})});
      break;
    default: args.push_back(module_symbol(ptx::module_name(declared)));
  }
  return true;
}

Arg Translator::module_symbol(std::string_view name) {
  const std::string_view resolved = reached_.module.resolve(function_.unit, name);
  const ptx::Variable* variable = reached_.module.find_variable(resolved);
  if (variable && variable->space == ptx::StateSpace::Shared) {
    const Bytes bytes = variable->linkage == ptx::Linkage::Extern ? 0 : variable->bytes;
    return {.kind = Arg::Kind::Shared,
            .index = reached_.shared_index(variable, {bytes, variable->alignment, variable->name})};
  }
  if (!variable && !reached_.module.find_function(resolved)) {
    const auto is_it = [&](const ptx::Declaration& declared) { return name.starts_with(declared.name); };
    fail(std::string{name} + (std::ranges::any_of(unit().thread_variables, is_it)
                                  ? " is a register or local variable of the module, which is supported only in kernels"
                                  : " is not declared"));
  }
  return {.kind = Arg::Kind::Symbol, .width = 64, .name = tables_.name_index(resolved)};
}

Arg Translator::register_of(const Scopes::Found& found, unsigned element) {
  const auto [entry, is_new] = registers_[found.declaration].try_emplace(std::uint64_t{found.number} * 8 + element);
  if (is_new) entry->second = add_register(ptx::type_bits(found.declaration->type)).index;
  return routine_.read(entry->second);
}

Arg Translator::frame_slot(const ptx::Declaration& declared) {
  const auto [entry, is_new] = addresses_.try_emplace(&declared);
  if (!is_new) return entry->second;
  if (routine_.frame_bytes + declared.bytes > max_frame_bytes || declared.alignment > max_frame_bytes) {
    fail(std::string{declared.name} + " is past the limit of 512 KiB of local memory for a thread");
  }
  return entry->second = routine_.add_frame_slot(static_cast<std::uint32_t>(round_up(declared.bytes, 4U)),
                                                 std::max(declared.alignment, 4U));
}

Arg Translator::label(std::uint32_t scope, std::string_view name) {
  const ptx::Statement* found = scopes_.find_label(scope, name);
  if (!found || found->kind != ptx::Statement::Kind::Label) fail("there is no label " + std::string{name});
  return {.kind = Arg::Kind::Block, .index = block_of(*found)};
}

/// A generic access to a variable by its name is an access to the variable's space.
void Translator::name_the_space(Node& node, const ptx::Operand& address) {
  const ptx::Term& base = first_term(address);
  if (node.form->space != isa::Space::Generic || base.kind != ptx::Term::Kind::Name) return;
  const auto found = scopes_.find(statement_->scope, base.name);
  const ptx::Variable* variable = found ? nullptr : module_variable(base.name);
  const ptx::StateSpace space = found      ? found->declaration->space
                                : variable ? variable->space
                                           : ptx::StateSpace::Register;
  if (space == ptx::StateSpace::Register || space > ptx::StateSpace::Constant) return;
  constexpr std::array modifiers{Modifier::Unknown, Modifier::Param,  Modifier::Local,
                                 Modifier::Shared,  Modifier::Global, Modifier::Const};
  const bool in_frame = space == ptx::StateSpace::Parameter && !function_.is_kernel;
  node.form =
      tables_.form(node.form->mnemonic.with(in_frame ? Modifier::Local : modifiers[static_cast<unsigned>(space)]));
}

const ptx::Variable* Translator::module_variable(std::string_view name) const {
  return reached_.module.find_variable(reached_.module.resolve(function_.unit, name));
}

/// An index counts in the array's own type, whatever the instruction's is.
unsigned Translator::element_bytes(std::string_view array) const {
  if (const auto found = scopes_.find(statement_->scope, array)) return ptx::type_bits(found->declaration->type) / 8;
  const ptx::Variable* variable = module_variable(array);
  if (!variable) fail(std::string{array} + " is not an array");
  return variable->type_bytes;
}

}  // namespace warpsight::lower
