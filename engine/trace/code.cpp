#include "engine/trace/code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "logformat/schema/program_counters.h"

namespace warpsight::trace {
namespace {

constexpr std::size_t most_instructions = 1 << 20, most_layers = 4096, longest_kept_text = 1024, longest_title = 100;

/// Above every address that a host hands out. A layout has at most twice `most_instructions`.
constexpr Address first_code_address = Address{1} << 48;
constexpr Bytes code_span = 2 * most_instructions * isa::instruction_bytes;

bool stands_at_start(const std::string& text, std::string_view line) {
  return line.starts_with(text) &&
         (line.size() == text.size() || line[text.size()] == ' ' || line[text.size()] == '\t');
}

/// Before Volta an instruction has 8 bytes, and each fourth slot holds scheduling hints.
std::uint32_t slot_of(std::uint32_t pc, unsigned architecture) {
  return architecture < 70 ? pc / 8 - pc / 32 : pc / 16;
}

/// Instructions that never ran are stood in for, so that a branch over them is a jump and the rest keep their places
/// in the instruction cache's lines. A long stretch needs only be longer than what is prefetched.
std::uint32_t stand_ins_for(std::uint32_t missing) {
  constexpr std::uint32_t enough = 64, in_line = config::line_bytes / isa::instruction_bytes;
  return missing <= enough ? missing : enough + missing % in_line;
}

/// Gives the scoreboard a dense numbering of the registers that are used.
void renumber_registers(isa::Program& program) {
  constexpr isa::Register unseen = register_names;
  std::vector<isa::Register> numbers(register_names, unseen);
  for (isa::Instruction& instruction : program.instructions) {
    for (auto* names : {&instruction.reads, &instruction.writes, &instruction.operands}) {
      for (isa::Register& name : *names) {
        if (numbers[name] == unseen) numbers[name] = static_cast<isa::Register>(program.scoreboard_registers++);
        name = numbers[name];
      }
    }
  }
}

}  // namespace

TracedCode::Entry& TracedCode::take(Fields& fields, std::uint32_t pc, Entry* previous, const Header& header,
                                    const config::GpuConfig& gpu) {
  const std::string_view rest = fields.rest();
  // How many groups a DEPBAR leaves open is its immediate, which the timing model wants with the instruction.
  const auto open_groups = [&](std::size_t length) {
    Fields after{rest.substr(length), fields.where()};
    return static_cast<std::uint16_t>(
        after.empty() ? 0 : std::min<std::uint64_t>(after.signed_decimal("an immediate"), 0xffff));
  };
  const auto matches = [&](const Entry& entry) {
    const isa::Instruction& instruction = entry.decoding.instruction;
    return entry.pc == pc && stands_at_start(entry.text, rest) &&
           (instruction.kind != isa::Kind::Wait || instruction.count == open_groups(entry.text.size()));
  };
  const auto found = [&](Entry& entry) -> Entry& {
    if (previous != nullptr) previous->followed_by = &entry;
    return entry;
  };

  if (previous != nullptr && previous->followed_by != nullptr && matches(*previous->followed_by)) {
    fields.skip(previous->followed_by->text.size());
    return *previous->followed_by;
  }
  std::uint32_t layer = 0;
  for (auto known = by_pc_.lower_bound(pc); known != by_pc_.end() && known->first == pc; ++known, ++layer) {
    if (!matches(*known->second)) continue;
    fields.skip(known->second->text.size());
    return found(*known->second);
  }

  DecodedLine decoding = decode(fields, header.version, gpu);
  std::string_view text = rest.substr(0, rest.size() - fields.rest().size());
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  if (text.size() > longest_kept_text) fields.refuse("an instruction of at most 1,024 characters", text);
  if (entries_.size() == most_instructions || layer == most_layers) {
    throw InputError(fields.where(), "the limit is 1,048,576 different instructions in a kernel, and 4,096 at one PC");
  }
  if (decoding.instruction.kind == isa::Kind::Wait) decoding.instruction.count = open_groups(text.size());
  entries_.push_back({.number = static_cast<std::uint32_t>(entries_.size()),
                      .pc = pc,
                      .layer = layer,
                      .text = std::string(text),
                      .decoding = std::move(decoding)});
  by_pc_.emplace(pc, &entries_.back());
  return found(entries_.back());
}

const OrderedCode& TracedCode::layout(unsigned architecture) {
  if (!layouts_.empty() && layouts_.back().index_of.size() == entries_.size()) return layouts_.back();
  std::vector<const Entry*> sorted;
  for (const Entry& entry : entries_) sorted.push_back(&entry);
  std::ranges::sort(sorted, {}, [](const Entry* entry) { return std::tuple{entry->layer, entry->pc}; });

  OrderedCode& layout = layouts_.emplace_back();
  layout.program.code_address = address_;
  layout.index_of.resize(entries_.size());
  layout.info.files = {layouts_.size() == 1 ? title_ + ".sass" : fmt::format("{}.{}.sass", title_, layouts_.size()),
                       title_ + std::string(log::program_counter_suffix)};
  std::vector<isa::Instruction>& instructions = layout.program.instructions;
  std::uint32_t lines = 0;
  const Entry* last = nullptr;
  for (const Entry* entry : sorted) {
    const isa::Instruction& instruction = entry->decoding.instruction;
    const bool same_function = last != nullptr && last->layer == entry->layer;
    const std::uint32_t step = same_function ? slot_of(entry->pc, architecture) - slot_of(last->pc, architecture) : 0;
    if (step > 1 && instructions.size() + stand_ins_for(step - 1) < most_instructions) {
      instructions.resize(instructions.size() + stand_ins_for(step - 1), {.opcode = instruction.opcode});
      layout.info.instructions.resize(instructions.size(), {.ptx = {log::none}, .shown = {log::none}});
    }
    if (step > 1 || (last != nullptr && !same_function)) {
      layout.listing += same_function ? "      ...\n" : "      // another function\n";
      ++lines;
    }
    layout.listing += entry->source_line == 0 ? fmt::format("{:04x}  {}\n", entry->pc, entry->decoding.listed)
                                              : fmt::format("{:04x}  {:<44} // line {}\n", entry->pc,
                                                            entry->decoding.listed, entry->source_line);
    layout.index_of[entry->number] = static_cast<std::uint32_t>(instructions.size());
    instructions.push_back(instruction);
    layout.info.instructions.push_back({.opcode = instruction.opcode, .ptx = {0, ++lines}, .shown = {1, entry->pc}});
    last = entry;
  }
  renumber_registers(layout.program);
  return layout;
}

TracedCode& CodeLibrary::of(const Header& header, std::string_view short_name) {
  // Generated kernels often share a name, but seldom their registers too.
  const std::string key =
      fmt::format("{} {} {} {}", header.version, header.architecture, header.shape.registers, header.name);
  if (const auto known = codes_.find(key); known != codes_.end()) return known->second;
  std::string title{short_name.empty() ? "kernel" : short_name.substr(0, longest_title)};
  std::ranges::replace_if(
      title, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  if (const unsigned uses = ++title_uses_[title]; uses > 1) title += fmt::format("-{}", uses);
  return codes_.try_emplace(key, title, first_code_address + codes_.size() * code_span).first->second;
}

}  // namespace warpsight::trace
