#include "engine/lower/front/translate.h"

#include <algorithm>

#include "engine/lower/front/availability.h"
#include "engine/lower/front/splitting.h"
#include "engine/lower/front/translator.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::lower {

Arg stack_pointer() { return {.kind = Arg::Kind::Fixed, .index = 0}; }

std::vector<Routine> translate(const ptx::Module& module, const ptx::Function& kernel, Tables& tables) {
  ReachedParts reached{module, tables};
  reached.routine_index(kernel);
  std::vector<Routine> routines;
  while (routines.size() < reached.functions.size()) {
    routines.push_back(Translator{reached, *reached.functions[routines.size()]}.run());
  }
  return routines;
}

Translator::Translator(ReachedParts& reached, const ptx::Function& function)
    : reached_(reached), tables_(reached.tables), function_(function), body_(function.body), scopes_(function) {
  routine_.tables = &tables_;
  routine_.source = &function;
}

Routine Translator::run() && {
  if (const ptx::Statement* repeated = scopes_.repeated_label()) {
    set_origin(repeated->line, ptx::none);
    fail("the label " + std::string{repeated->text} + " is already defined");
  }
  set_origin(function_.line, body_.positions.empty() ? ptx::none : 0);
  add_block();
  return_block_ = add_block();
  receive_parameters();
  for (const ptx::Statement& statement : body_.statements) {
    statement_ = &statement;
    if (statement.kind == ptx::Statement::Kind::Instruction) {
      set_origin(statement.line, statement.position);
      instruction();
    } else if (statement.kind == ptx::Statement::Kind::Label) {
      const BlockId labelled = block_of(statement);
      routine_.blocks[block_].next = labelled;
      enter(labelled);
    } else if (statement.kind == ptx::Statement::Kind::Pragma && statement.text == "nounroll") {
      routine_.blocks[block_].no_unroll = true;
    }
  }
  routine_.blocks[block_].next = return_block_;
  enter(return_block_);
  if (!function_.is_kernel) return_results();
  emit(Mnemonic{function_.is_kernel ? Opcode::Exit : Opcode::Ret}, {});
  return std::move(routine_);
}

void Translator::set_origin(std::uint32_t line, std::uint32_t position) {
  origin_ = static_cast<std::uint32_t>(tables_.origins.size());
  tables_.origins.push_back({&function_, line, position});
}

void Translator::fail(const std::string& cause) const {
  throw InputError({unit().name, tables_.origins[origin_].line}, cause);
}

BlockId Translator::add_block() {
  routine_.blocks.emplace_back();
  return static_cast<BlockId>(routine_.blocks.size() - 1);
}

BlockId Translator::block_of(const ptx::Statement& label) {
  const auto [entry, is_new] = label_blocks_.try_emplace(&label);
  if (is_new) entry->second = add_block();
  return entry->second;
}

void Translator::enter(BlockId block) {
  routine_.blocks[block_].jump_origin = origin_;
  block_ = block;
  routine_.blocks[block].rank = ++entered_;
}

void Translator::emit(Node node) { routine_.blocks[block_].nodes.push_back(std::move(node)); }

void Translator::emit(SpelledMnemonic mnemonic, std::vector<Arg> args) {
  emit(routine_.make(mnemonic, std::move(args), origin_));
}

Arg Translator::compute(SpelledMnemonic mnemonic, unsigned width, std::vector<Arg> sources) {
  const Arg result = add_register(width);
  sources.insert(sources.begin(), result);
  emit(mnemonic, std::move(sources));
  return result;
}

void Translator::copy(const Arg& target, const Arg& value) {
  if (target.kind != Arg::Kind::None) emit(routine_.make_copy(target, value, origin_));
}

/// The statement's opcode as PTX spells it today. Before sm_20, single precision had no denormals; and before PTX 1.4,
/// a function that named no rounding was approximate.
const Form& Translator::present_form() {
  const Form& form = *tables_.parsed_form(statement_->text);
  if (unit().architecture == 0 || unit().architecture >= 20 || !form.has(Modifier::F32)) return form;
  const bool is_function = among(form.opcode, {Opcode::Div, Opcode::Rcp, Opcode::Sqrt, Opcode::Rsqrt, Opcode::Sin,
                                               Opcode::Cos, Opcode::Lg2, Opcode::Ex2});
  const bool computes =
      is_function ||
      among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Mad, Opcode::Fma, Opcode::Abs, Opcode::Neg,
                          Opcode::Min, Opcode::Max}) ||
      (among(form.opcode, {Opcode::Set, Opcode::Setp, Opcode::Slct}) && form.source_type == Type::F32) ||
      (form.opcode == Opcode::Cvt && (form.type != Type::F64 || unit().version < 14));
  Mnemonic present = form.mnemonic;
  if (computes && !form.has(Modifier::Ftz)) present = present.with_first(Modifier::Ftz);
  if (is_function && form.bare()) present = present.with_first(Modifier::Approx);
  return *tables_.form(present);
}

void Translator::instruction() {
  const Form& form = present_form();
  if (form.opcode == Opcode::Unknown || has_trait(form.opcode, isa::trait::internal)) {
    fail("unknown instruction " + form.mnemonic.text() +
         did_you_mean(form.mnemonic.opcode_text(), isa::ptx_opcode_spellings()));
  }
  if (auto name = lacking_instruction(form, tables_.options.architecture)) tables_.lacking.insert(std::move(*name));
  Arg guard;
  if (statement_->guard != ptx::none) {
    std::vector<Arg> named;
    add_name(named, body_.terms[statement_->guard]);
    guard = named.front();
    if (!guard.is_register() || guard.width != 1) fail("a guard must be a predicate register");
  }
  if (form.effect == Effect::Control) return branch(form, guard);
  if (guard.kind == Arg::Kind::None) return unguarded(form);

  if (form.opcode != Opcode::Call && form.opcode != Opcode::Wmma) {
    const std::size_t first = routine_.blocks[block_].nodes.size();
    unguarded(form);
    std::vector<Node>& nodes = routine_.blocks[block_].nodes;
    for (std::size_t at = first; at < nodes.size(); ++at) nodes[at].guard = guard;
    return;
  }
  const BlockId taken = add_block(), after = add_block();
  guard.negated = !guard.negated;
  emit("bra", {{.kind = Arg::Kind::Block, .index = after}});
  routine_.blocks[block_].nodes.back().guard = guard;
  routine_.blocks[block_].next = taken;
  enter(taken);
  unguarded(form);
  routine_.blocks[block_].next = after;
  enter(after);
}

void Translator::branch(const Form& form, const Arg& guard) {
  Node node = routine_.make(&form, {}, origin_);
  if (form.opcode == Opcode::Ret) {
    node = routine_.make("bra", {{.kind = Arg::Kind::Block, .index = return_block_}}, origin_);
  } else if (form.opcode == Opcode::Bra) {
    if (operands().size() != 1) fail("bra takes one label");
    node = routine_.make(&form, {label(statement_->scope, first_term(operands()[0]).name)}, origin_);
  } else if (form.opcode == Opcode::Brx) {
    const ptx::Statement* list =
        operands().size() == 2 ? scopes_.find_label(statement_->scope, first_term(operands()[1]).name) : nullptr;
    if (!list || list->kind != ptx::Statement::Kind::BranchTargets) fail("brx.idx takes an index and .branchtargets");
    add_operand(node, operands()[0], 0);
    for (const ptx::Operand& target : body_.operands_of(*list)) {
      node.args.push_back(in_vector(label(list->scope, first_term(target).name), 1));
    }
  }
  node.guard = guard;
  const BlockId after = add_block();
  if (node.form->opcode == Opcode::Bra && !node.guarded()) {
    routine_.blocks[block_].next = node.args[0].index;
  } else {
    if (node.guarded()) routine_.blocks[block_].next = after;
    emit(std::move(node));
  }
  enter(after);
}

void Translator::unguarded(const Form& form) {
  if (form.opcode == Opcode::Call) return call();
  if (parameter_access(form)) return;
  Node node = decode(form);
  tables_.origins[origin_].is_wmma = form.opcode == Opcode::Wmma;
  if (form.opcode == Opcode::Wmma) return expand_wmma(*this, node);
  if (form.opcode == Opcode::Multimem) return multimem(std::move(node));
  if (among(form.opcode, {Opcode::Alloca, Opcode::Stacksave, Opcode::Stackrestore})) return stack_operation(node);
  // Generic and global addresses are the same.
  if (node.is(Opcode::Cvta, 2) && form.space == isa::Space::Global) node.form = tables_.move_form(form.bits);
  choose_cache_operator(node);
  if (!split_newer_instruction(*this, node)) emit(std::move(node));
}

/// Gives a load or store the cache operator that the assembler's options ask for, unless it has a memory order or an
/// eviction priority of its own.
void Translator::choose_cache_operator(Node& node) {
  const Form& form = *node.form;
  const ptx::AssemblerOptions::CacheOperator& chosen =
      form.opcode == Opcode::Ld ? unit().options.loads : unit().options.stores;
  const bool is_far = form.space == isa::Space::Global || form.space == isa::Space::Generic;
  if (chosen.name.empty() || !among(form.opcode, {Opcode::Ld, Opcode::St}) || !is_far) return;
  using enum Modifier;
  const Modifier wanted = isa::modifier_named(chosen.name);
  if (form.mnemonic.find(Category::L1Hint) != Unknown || (form.has(Nc) && wanted != Cs)) return;
  if (form.has_any({Volatile, Relaxed, Acquire, Release, Mmio, Async})) return;
  const Modifier own = form.mnemonic.find(Category::CacheOperator);
  if (own != Unknown && !chosen.forced) return;
  node.form = tables_.form((own == Unknown ? form.mnemonic : form.mnemonic.without({own})).with_first(wanted));
}

/// With one GPU a multimem address has one copy, so this is an ordinary access to it.
void Translator::multimem(Node node) {
  const Form& form = *node.form;
  const bool loads = form.has(Modifier::LdReduce), reduces = form.has(Modifier::Red);
  if (!loads && !reduces && !form.has(Modifier::St)) fail("multimem takes .ld_reduce, .st or .red");
  const bool halved = form.has(Modifier::V8) && !reduces;  // Loads and stores have at most four elements.
  using enum Modifier;
  Mnemonic plain = form.mnemonic.with_opcode(loads     ? Opcode::Ld
                                             : reduces ? Opcode::Red
                                                       : Opcode::St)
                       .without({LdReduce, St, Red});
  if (loads) plain = plain.without({Add, Min, Max, And, Or, Xor, AccF32});
  node.form = tables_.form(halved ? plain.replacing(V8, V4) : plain);
  if (!halved) return emit(std::move(node));
  if (node.args.size() != 9 || !node.address()) fail("the vector operand has another length");
  Node upper = node;
  const std::ptrdiff_t first = loads ? 0 : 1;
  node.args.erase(node.args.begin() + first + 4, node.args.begin() + first + 8);
  upper.args.erase(upper.args.begin() + first, upper.args.begin() + first + 4);
  upper.args[loads ? 4 : 0].bits += 4 * form.bits / 8;
  emit(std::move(node));
  emit(std::move(upper));
}

void Translator::stack_operation(const Node& node) {
  const bool allocates = node.form->opcode == Opcode::Alloca, wide = node.form->bits == 64;
  if (node.args.size() < (allocates ? 2 : 1)) fail(node.form->mnemonic.opcode_text() + " has too few operands");
  const auto narrowed = [&](const Arg& value) {
    return wide ? compute("cvt.u32.u64", 32, {value}) : compute("mov.b32", 32, {value});
  };
  const auto rounded = [&](const Arg& value, std::uint64_t multiple) {
    return compute("and.b32", 32, {compute("add.s32", 32, {value, immediate(multiple - 1)}), immediate(-multiple)});
  };
  const Arg top = fixed_word(0);
  if (node.form->opcode == Opcode::Stackrestore) return copy(top, narrowed(node.args[0]));
  Arg start = compute("mov.b32", 32, {top});
  if (allocates) {
    constexpr std::uint64_t frame_alignment = 16;
    if (node.args.size() > 2 && node.args[2].bits > frame_alignment) start = rounded(start, node.args[2].bits);
    copy(top, compute("add.s32", 32, {start, rounded(narrowed(node.args[1]), frame_alignment)}));
  }
  if (wide) return emit("cvt.u64.u32", {node.args[0], start});
  emit("mov.b32", {node.args[0], start});
}

}  // namespace warpsight::lower
