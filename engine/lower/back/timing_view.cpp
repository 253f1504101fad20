#include <algorithm>

#include "engine/lower/back/back.h"
#include "engine/lower/ir/words.h"

namespace warpsight::lower {
namespace {

unsigned flops_of(const Node& node) {
  const Form& form = *node.form;
  const std::string_view unit = node.unit();
  if (among(unit, "HMMA DMMA IMMA HGMMA QGMMA IGMMA")) {
    const unsigned threads = form.opcode == Opcode::Wgmma ? 4 * warp_size : warp_size;
    const auto [m, n, k] = form.mnemonic.shape();
    return std::min(2 * m * n * k / threads, 0xffffU);
  }
  const unsigned each = among(unit, "FFMA DFMA HFMA2")                           ? 2
                        : among(node.machine, "FADD FMUL DADD DMUL HADD2 HMUL2") ? 1
                                                                                 : 0;
  return is_packed(form.type) ? 2 * each : each;
}

isa::Kind group_kind(const Form& form, isa::Kind otherwise) {
  if (form.has(Modifier::CommitGroup)) return isa::Kind::Commit;
  return form.has(Modifier::WaitGroup) || form.has(Modifier::WaitAll) ? isa::Kind::Wait : otherwise;
}

isa::Kind kind_of(const Form& form) {
  using isa::Kind;
  switch (const Kind plain = info(form.opcode).kind) {
    case Kind::Barrier: return form.has(Modifier::Warp) ? Kind::Compute : plain;
    case Kind::Fence: return form.has(Modifier::Proxy) || form.has(Modifier::MbarrierInit) ? Kind::Compute : plain;
    case Kind::AsyncMath: return group_kind(form, form.has(Modifier::MmaAsync) ? plain : Kind::Compute);
    case Kind::AsyncCopy: return group_kind(form, form.has(Modifier::Bulk) ? Kind::BulkCopy : plain);
    default: return plain;
  }
}

isa::Caching caching_of(const Form& form) {
  const bool ordered = (form.has(Modifier::Relaxed) || form.has(Modifier::Acquire) || form.has(Modifier::Release)) &&
                       !form.has(Modifier::Cta);
  if (ordered || form.has(Modifier::Cg) || form.has(Modifier::Cv) || form.has(Modifier::Volatile))
    return isa::Caching::BypassL1;
  if (info(form.opcode).kind == isa::Kind::Prefetch && !form.has(Modifier::L1)) return isa::Caching::BypassL1;
  if (form.has(Modifier::L1EvictLast)) return isa::Caching::Lasting;
  const bool streams = form.has(Modifier::Cs) || form.has(Modifier::Lu) || form.has(Modifier::L1EvictFirst) ||
                       form.has(Modifier::L1NoAllocate);
  return streams ? isa::Caching::Streaming : isa::Caching::Normal;
}

isa::L2Advice advice_of(const Form& form) {
  const Eviction eviction = form.opcode == Opcode::Discard         ? Eviction::Discard
                            : form.opcode == Opcode::Applypriority ? Eviction::Demote
                            : form.has(Modifier::L2EvictFirst)     ? Eviction::First
                            : form.has(Modifier::L2EvictLast)      ? Eviction::Last
                            : form.has(Modifier::L2EvictNormal)    ? Eviction::Normal
                                                                   : Eviction::Unchanged;
  const int sectors = form.has(Modifier::L2Fetch256)   ? 8
                      : form.has(Modifier::L2Fetch128) ? 4
                      : form.has(Modifier::L2Fetch64)  ? 2
                                                       : 0;
  return {eviction, static_cast<std::uint8_t>(sectors), form.has(Modifier::L2CacheHint)};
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
  if (form.opcode == Opcode::Delay) {
    view.taken = node.machine == "BRA";
    if (node.machine == "MEMBAR") return {.opcode = "MEMBAR", .kind = isa::Kind::Fence, .scope = isa::Scope::Device};
    if (node.machine == "MEMBAR.CTA") return {.opcode = "MEMBAR", .kind = isa::Kind::Fence};
  }
  view.flops = static_cast<std::uint16_t>(flops_of(node));
  if (form.opcode == Opcode::Wgmma) view.group = isa::Group::AsyncMath;
  if (view.kind == isa::Kind::Compute || view.kind == isa::Kind::Control) return view;
  view.space = form.opcode == Opcode::Cp ? isa::Space::Global : form.space;
  view.caching = caching_of(form);
  view.advice = advice_of(form);
  if (form.has(Modifier::Cluster)) view.scope = isa::Scope::Cluster;
  if (form.has(Modifier::Gl) || form.has(Modifier::Gpu) || form.has(Modifier::Sys)) view.scope = isa::Scope::Device;
  if (form.has(Modifier::Bulk)) view.group = isa::Group::BulkCopy;
  if (view.kind == isa::Kind::Wait && !node.args.empty()) view.count = static_cast<std::uint16_t>(node.args[0].bits);
  view.commits = form.has(Modifier::WaitAll);
  if (view.kind == isa::Kind::AsyncMath) {
    const auto is_a_fragment = [](const Arg& arg) { return arg.operand == 1 && arg.form == Operand::Form::Vector; };
    const unsigned columns = form.mnemonic.shape().n;
    view.count = static_cast<std::uint16_t>(columns / 8);
    view.operand_bytes =
        isa::product_operand_bytes(columns, form.has(Modifier::Sp) || form.has(Modifier::SpOrderedMetadata),
                                   std::ranges::any_of(node.args, is_a_fragment));
  }
  if (view.kind == isa::Kind::Commit || view.kind == isa::Kind::Wait) view.space = isa::Space::None;
  return view;
}

}  // namespace warpsight::lower
