#include <algorithm>
#include <charconv>

#include "engine/lower/back/back.h"
#include "engine/lower/ir/words.h"

namespace warpsight::lower {
namespace {

/// The number after `letter` in a shape such as "m16n8k16".
unsigned shape_extent(const Form& form, char letter) {
  for (const std::string& modifier : form.opcode.modifiers) {
    const std::size_t at = modifier.find(letter);
    if (modifier.size() < 6 || modifier[0] != 'm' || modifier[1] > '9' || at == std::string::npos) continue;
    unsigned extent = 0;
    std::from_chars(modifier.data() + at + 1, modifier.data() + modifier.size(), extent);
    return extent;
  }
  return 0;
}

unsigned flops_of(const Node& node) {
  const Form& form = *node.form;
  const std::string_view unit = node.machine.substr(0, node.machine.find('.'));
  if (among(unit, "HMMA DMMA IMMA HGMMA QGMMA IGMMA")) {
    const unsigned threads = form.name == "wgmma" ? 4 * warp_size : warp_size;
    return std::min(2 * shape_extent(form, 'm') * shape_extent(form, 'n') * shape_extent(form, 'k') / threads, 0xffffU);
  }
  const unsigned each = among(unit, "FFMA DFMA HFMA2")                           ? 2
                        : among(node.machine, "FADD FMUL DADD DMUL HADD2 HMUL2") ? 1
                                                                                 : 0;
  return form.type.ends_with("x2") ? 2 * each : each;
}

isa::Kind group_kind(const Form& form, isa::Kind otherwise) {
  if (form.has("commit_group")) return isa::Kind::Commit;
  return form.has("wait_group") || form.has("wait_all") ? isa::Kind::Wait : otherwise;
}

isa::Kind kind_of(const Form& form) {
  using isa::Kind;
  const std::string_view name = form.name;
  if (form.effect == Effect::None) return Kind::Compute;
  if (form.effect == Effect::Control || name == "call") return Kind::Control;
  if (among(name, "ld ldu ldmatrix")) return Kind::Load;
  if (among(name, "st stmatrix sust")) return Kind::Store;
  if (among(name, "tex tld4 suld")) return Kind::Texture;
  if (name == "atom") return Kind::Atomic;
  if (name == "red" || name == "sured") return Kind::Reduction;
  if (name == "prefetch" || name == "prefetchu") return Kind::Prefetch;
  if (form.is_barrier()) return form.has("warp") ? Kind::Compute : Kind::Barrier;
  if (name == "membar" || name == "fence")
    return form.has("proxy") || form.has("mbarrier_init") ? Kind::Compute : Kind::Fence;
  if (name == "nanosleep") return Kind::Sleep;
  if (name == "wgmma") return group_kind(form, form.has("mma_async") ? Kind::AsyncMath : Kind::Compute);
  if (name != "cp") return Kind::Compute;
  return group_kind(form, form.has("bulk") ? Kind::BulkCopy : Kind::AsyncCopy);
}

isa::Caching caching_of(const Form& form) {
  const bool ordered = (form.has("relaxed") || form.has("acquire") || form.has("release")) && !form.has("cta");
  if (ordered || form.has("cg") || form.has("cv") || form.has("volatile")) return isa::Caching::BypassL1;
  const bool streams = form.has("cs") || form.has("lu") || form.has("L1::evict_first") || form.has("L1::no_allocate");
  return streams ? isa::Caching::Streaming : isa::Caching::Normal;
}

}  // namespace

unsigned words_read(const Node& node, const Arg& source) {
  if (source.width <= 32) return source.width == 1 ? 0 : 1;
  const Form& form = *node.form;
  const bool on_chip =
      form.space == isa::Space::Shared || form.space == isa::Space::Local || form.space == isa::Space::Constant;
  // Most 64-bit arithmetic is a chain whose links take one half each.
  const bool whole = form.effect != Effect::None ? !(on_chip && source.is_address())
                                                 : node.machine.starts_with('D') || node.machine == "IMAD.WIDE";
  return whole ? source.width / 32 : 1;
}

isa::Instruction describe_for_timing(const Node& node) {
  const Form& form = *node.form;
  isa::Instruction view{.opcode = std::string{node.machine}, .kind = kind_of(form)};
  if (node.machine == "BRA" || node.machine == "BSYNC") view.kind = isa::Kind::Control;
  if (form.name == "delay") {
    view.taken = node.machine == "BRA";
    if (node.machine == "MEMBAR") return {.opcode = "MEMBAR", .kind = isa::Kind::Fence, .scope = isa::Scope::Device};
  }
  view.flops = static_cast<std::uint16_t>(flops_of(node));
  if (form.name == "wgmma") view.group = isa::Group::AsyncMath;
  if (view.kind == isa::Kind::Compute || view.kind == isa::Kind::Control) return view;
  view.space = form.name == "cp" ? isa::Space::Global : form.space;
  view.caching = caching_of(form);
  if (form.has("cluster")) view.scope = isa::Scope::Cluster;
  if (form.has("gl") || form.has("gpu") || form.has("sys")) view.scope = isa::Scope::Device;
  if (form.has("bulk")) view.group = isa::Group::BulkCopy;
  if (view.kind == isa::Kind::Wait && !node.args.empty()) view.count = static_cast<std::uint16_t>(node.args[0].bits);
  if (view.kind == isa::Kind::AsyncMath) view.count = static_cast<std::uint16_t>(shape_extent(form, 'n') / 8);
  if (view.kind == isa::Kind::Commit || view.kind == isa::Kind::Wait) view.space = isa::Space::None;
  return view;
}

}  // namespace warpsight::lower
