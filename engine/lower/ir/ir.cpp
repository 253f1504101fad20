#include "engine/lower/ir/ir.h"

#include <algorithm>

namespace warpsight::lower {

void Arg::assign(const Arg& other) {
  const std::uint64_t offset = is_address() && is_register() ? bits : 0;
  const std::uint32_t selector = is_register() ? name : 0;
  kind = other.kind;
  width = other.width;
  index = other.index;
  name = other.is_register() ? selector : other.name;
  bits = offset + (other.is_register() ? 0 : other.bits);
}

Arg immediate(std::uint64_t bits, unsigned width) {
  return {.kind = Arg::Kind::Immediate, .width = static_cast<std::uint8_t>(width), .bits = truncated(bits, width)};
}

std::int64_t sign_extended(std::uint64_t bits, unsigned width) {
  const unsigned unused = width == 0 || width >= 64 ? 0 : 64 - width;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::uint64_t truncated(std::uint64_t bits, unsigned width) {
  return width >= 64 ? bits : bits & ((std::uint64_t{1} << width) - 1);
}

Arg address_at(Arg base, std::int64_t offset) {
  base.form = Operand::Form::Address;
  base.bits += static_cast<std::uint64_t>(offset);
  return base;
}

Arg in_vector(Arg arg, unsigned group) {
  arg.form = Operand::Form::Vector;
  arg.operand = static_cast<std::uint8_t>(group);
  return arg;
}

bool Step::is(Opcode opcode, std::size_t count) const {
  return args.size() == count && form != nullptr && form->opcode == opcode &&
         std::ranges::all_of(args, [](const Arg& arg) { return arg.form == Operand::Form::Scalar; });
}

Arg* Step::address() {
  const auto found = std::ranges::find_if(args, &Arg::is_address);
  return found == args.end() ? nullptr : &*found;
}

const Arg* Step::address() const {
  const auto found = std::ranges::find_if(args, &Arg::is_address);
  return found == args.end() ? nullptr : &*found;
}

void Node::await(Arg source) {
  source.operand = Arg::hidden;
  args.push_back(source);
}

bool Node::is_copy() const {
  return is(Opcode::Mov, 2) && !guarded() && absorbed.empty() && args[0].is_register() && args[1].is_register() &&
         args[0].width == args[1].width && args[0].plain() && args[1].plain();
}

bool Node::is_pure() const {
  if (form->effect != Effect::None) return false;
  bool pure = true;
  each_arg([&](const Arg& arg) { pure &= arg.kind != Arg::Kind::Fixed; });
  return pure;
}

const Node* Block::terminator() const {
  return !nodes.empty() && !nodes.back().removed() && nodes.back().form->effect == Effect::Control ? &nodes.back()
                                                                                                   : nullptr;
}

Node* Block::terminator() { return static_cast<const Block&>(*this).terminator() ? &nodes.back() : nullptr; }

void Block::append(Node node) { nodes.insert(nodes.end() - (terminator() ? 1 : 0), std::move(node)); }

std::vector<BlockId> Block::successors() const {
  std::vector<BlockId> all;
  if (const Node* last = terminator()) {
    for (const Arg& arg : last->args) {
      if (arg.kind == Arg::Kind::Block) all.push_back(arg.index);
    }
  }
  if (next != absent) all.push_back(next);
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

void Block::retarget(BlockId from, BlockId to) {
  if (next == from) next = to;
  if (Node* last = terminator()) {
    for (Arg& arg : last->args) {
      if (arg.kind == Arg::Kind::Block && arg.index == from) arg.index = to;
    }
  }
}

const Form* Tables::form(SpelledMnemonic mnemonic) { return parsed_form(mnemonic.text()); }

const Form* Tables::parsed_form(std::string_view text) {
  if (const auto found = forms_.find(text); found != forms_.end()) return &found->second;
  return &forms_.emplace(keep(text), Mnemonic::parse(text)).first->second;
}

const Form* Tables::pinned_form(SpelledMnemonic mnemonic) {
  Form& pinned = pinned_forms_.try_emplace(keep(mnemonic.text()), *form(mnemonic)).first->second;
  pinned.effect = Effect::Total;
  return &pinned;
}

const Form* Tables::move_form(unsigned width) {
  if (width == 1) return form("mov.pred");
  if (width <= 16) return form("mov.b16");
  return width == 32 ? form("mov.b32") : width == 64 ? form("mov.b64") : form("mov.b128");
}

std::uint32_t Tables::name_index(std::string_view name) {
  if (const auto found = name_indices_.find(name); found != name_indices_.end()) return found->second;
  const auto index = static_cast<std::uint32_t>(names.size());
  name_indices_.emplace(names.emplace_back(name), index);
  return index;
}

Arg Routine::add_register(unsigned width, bool stable) {
  registers.push_back({static_cast<std::uint8_t>(width), stable});
  return read(static_cast<Reg>(registers.size() - 1));
}

Arg Routine::read(Reg reg) const { return {.kind = Arg::Kind::Register, .width = registers[reg].width, .index = reg}; }

bool Routine::is_stable(const Arg& arg) const {
  return arg.is_register() ? registers[arg.index].stable : arg.kind != Arg::Kind::Fixed;
}

bool Routine::has(Opcode opcode) const {
  return std::ranges::any_of(blocks, [&](const Block& block) {
    return std::ranges::any_of(block.nodes, [&](const Node& node) { return node.form->opcode == opcode; });
  });
}

Arg Routine::add_frame_slot(std::uint32_t bytes, std::uint32_t alignment) {
  const std::uint32_t offset = round_up(frame_bytes, alignment);
  frame_bytes = offset + bytes;
  frame_alignment = std::max(frame_alignment, alignment);
  return {.kind = Arg::Kind::Frame, .bits = offset};
}

Node Routine::make(const Form* form, std::vector<Arg> args, std::uint32_t origin) const {
  int operand = -1, open_vector = -1;
  for (Arg& arg : args) {
    const int vector = arg.form == Operand::Form::Vector ? arg.operand : -1;
    if (vector < 0 || vector != open_vector) ++operand;
    open_vector = vector;
    arg.operand = static_cast<std::uint8_t>(operand);
    arg.written = operand == 0 && form->has_result && !arg.is_address();
    arg.fresh = false;
  }
  Node node;
  node.form = form;
  node.args = std::move(args);
  node.origin = origin;
  return node;
}

Node Routine::make(SpelledMnemonic mnemonic, std::vector<Arg> args, std::uint32_t origin) const {
  return make(tables->form(mnemonic), std::move(args), origin);
}

Node Routine::make_copy(const Arg& target, const Arg& value, std::uint32_t origin) const {
  Arg to, from;
  to.assign(target);
  from.assign(value);
  return make(tables->move_form(target.width), {to, from}, origin);
}

Node Routine::make_delay(std::string_view machine, std::uint32_t origin, std::vector<Arg> args) const {
  Node node = make("delay", std::move(args), origin);
  node.machine = machine;
  return node;
}

void Routine::sweep() {
  for (Block& block : blocks) std::erase_if(block.nodes, [](const Node& node) { return node.removed(); });
}

}  // namespace warpsight::lower
