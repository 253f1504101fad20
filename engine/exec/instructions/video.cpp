// Video instructions: arithmetic on selected bytes and halves, one at a time or two or four together.

#include <algorithm>

#include "engine/exec/instructions/families.h"
#include "engine/exec/state/context.h"

namespace warpsight::exec {
namespace {

enum class VideoAction : u8 {
  Add,
  Subtract,
  Distance,
  Minimum,
  Maximum,
  Average,
  ShiftLeft,
  ShiftRight,
  Compare,
  MultiplyAdd
};

/// The parts that a selector such as .b3210 names, lowest first.
struct Selection {
  unsigned bits = 32;
  std::vector<unsigned> parts{0};
};

struct Video {
  VideoAction action = VideoAction::Add;
  unsigned ways = 1;
  Ref d = 0, a = 0, b = 0, c = 0;
  Selection of_d, of_a, of_b;
  bool d_signed = false, a_signed = false, b_signed = false;
  bool saturates = false, clamps_shift = false;
  unsigned comparison = 0;              ///< eq, ne, lt, le, gt, ge.
  std::optional<unsigned> accumulates;  ///< add, min, max.
  bool negates_product = false, negates_c = false, plus_one = false;
  unsigned scale = 0;
};

s64 video_part(u64 both, const Selection& selection, unsigned way, bool with_sign) {
  return static_cast<s64>(extend(both >> selection.parts[way] * selection.bits, selection.bits, with_sign));
}

s64 video_result(const Video& video, s64 a, s64 b) {
  const s64 shift = video.clamps_shift ? std::min<s64>(b, 32) : b & 31;
  switch (video.action) {
    case VideoAction::Add: return a + b;
    case VideoAction::Subtract: return a - b;
    case VideoAction::Distance: return std::abs(a - b);
    case VideoAction::Minimum: return std::min(a, b);
    case VideoAction::Maximum: return std::max(a, b);
    case VideoAction::Average: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case VideoAction::ShiftLeft: return static_cast<s64>(static_cast<u64>(a) << shift);
    case VideoAction::ShiftRight: return a >> shift;
    default: return std::array{a == b, a != b, a<b, a <= b, a> b, a >= b}[video.comparison];
  }
}

template <class T>
T clamp_to_bits(T value, unsigned bits, bool with_sign) {
  return std::clamp(value, with_sign ? -(T{1} << (bits - 1)) : 0, (T{1} << (with_sign ? bits - 1 : bits)) - 1);
}

u32 video_multiply_add(const Video& video, s64 a, s64 b, u32 c) {
  const bool with_sign = video.a_signed || video.b_signed || video.negates_product || video.negates_c;
  const __int128_t product = __int128_t{a} * b, addend = static_cast<s64>(extend(c, 32, with_sign));
  const __int128_t sum =
      ((video.negates_product ? -product : product) + (video.negates_c ? -addend : addend) + video.plus_one) >>
      video.scale;
  return static_cast<u32>(video.saturates ? clamp_to_bits(sum, 32, with_sign) : sum);
}

u32 video_lane(const Video& video, u32 a, u32 b, u32 c) {
  const u64 for_a = a | u64{b} << 32, for_b = video.ways == 1 ? b : for_a;
  const unsigned bits = video.of_d.bits;
  u32 result = c;
  for (const unsigned part : video.of_d.parts) {
    const unsigned way = video.ways == 1 ? 0 : part;
    const s64 x = video_part(for_a, video.of_a, way, video.a_signed),
              y = video_part(for_b, video.of_b, way, video.b_signed);
    if (video.action == VideoAction::MultiplyAdd) return video_multiply_add(video, x, y, c);
    s64 value = video_result(video, x, y);
    if (video.saturates) value = clamp_to_bits(value, bits, video.d_signed);
    if (video.accumulates) {
      const auto sum = static_cast<s64>(extend(result, 32, video.d_signed));
      const u64 added = static_cast<u64>(sum) + static_cast<u64>(value);
      result = static_cast<u32>(
          std::array{static_cast<s64>(added), std::min(sum, value), std::max(sum, value)}[*video.accumulates]);
    } else {
      const auto mask = static_cast<u32>(low_bits(bits) << part * bits);
      result = (result & ~mask) | (static_cast<u32>(value) << part * bits & mask);
    }
  }
  return result;
}

void run_video(const Op& op, Context& context, LaneMask lanes) {
  const auto& video = op.details<Video>();
  for (const unsigned lane : EachBit{lanes}) {
    context.row(video.d)[lane] =
        video_lane(video, context.row(video.a)[lane], context.row(video.b)[lane], context.row(video.c)[lane]);
  }
}

/// Without a selector, an operand of several ways has its own parts in order.
Selection selection_of(const Decoder& d, std::size_t index, unsigned ways) {
  std::string_view text =
      d.value(index).kind == lower::Value::Kind::Register ? std::string_view{d.value(index).name} : "";
  if (text.starts_with('.')) text.remove_prefix(1);
  Selection selection{text.empty() ? 32 / ways : text[0] == 'b' ? 8U : 16U, {}};
  for (unsigned way = 0; text.empty() && way < ways; ++way)
    selection.parts.push_back(index == 2 && ways > 1 ? ways + way : way);
  const unsigned limit = (index != 0 && ways > 1 ? 64 : 32) / selection.bits;
  for (std::size_t i = text.size(); i > 1; --i) selection.parts.push_back(static_cast<unsigned>(text[i - 1] - '0'));
  d.require((ways == 1 || selection.bits == 32 / ways) &&
                (selection.parts.size() == ways || (index == 0 && ways > 1)) &&
                std::ranges::all_of(selection.parts, [&](unsigned part) { return part < limit; }),
            "a selector is invalid");
  return selection;
}

void decode_video(Decoder& d, VideoAction action, unsigned ways) {
  Video video{.action = action, .ways = ways};
  const auto take_sign = [&] { return d.take_one({"u32", "s32"}) == 1; };
  if (video.action == VideoAction::Compare) {
    video.comparison = d.take_one({"eq", "ne", "lt", "le", "gt", "ge"});
  } else {
    video.d_signed = take_sign();
  }
  video.a_signed = take_sign();
  video.b_signed = take_sign();
  video.saturates = d.take("sat");
  video.clamps_shift = d.take_any({"wrap", "clamp"}) == 1;
  video.accumulates = d.take_any({"add", "min", "max"});
  const auto unsigned_source = [&](std::size_t index) {
    lower::Value value = d.value(index);
    value.negated = false;
    return d.source(value);
  };
  video.d = d.target(0);
  video.a = unsigned_source(1);
  video.b = unsigned_source(2);
  video.c = d.operand_count() > 3 ? unsigned_source(3) : d.literal(0);
  video.of_d = selection_of(d, 0, video.ways);
  video.of_a = selection_of(d, 1, video.ways);
  video.of_b = selection_of(d, 2, video.ways);
  if (video.action == VideoAction::MultiplyAdd) {
    video.negates_product = d.value(1).negated != d.value(2).negated;
    video.negates_c = d.value(3).negated;
    video.plus_one = d.take("po");
    video.scale = d.take("shr7") ? 7 : d.take("shr15") ? 15 : 0;
  }
  d.emit_detailed(run_video, std::move(video), Effect::Pure);
}

template <VideoAction action, unsigned ways>
void decode_ways(Decoder& d) {
  decode_video(d, action, ways);
}

}  // namespace

void add_video_instructions(InstructionSet& set) {
  using enum VideoAction;
  set["vabsdiff"] = decode_ways<Distance, 1>;
  set["vabsdiff2"] = decode_ways<Distance, 2>;
  set["vabsdiff4"] = decode_ways<Distance, 4>;
  set["vadd"] = decode_ways<Add, 1>;
  set["vadd2"] = decode_ways<Add, 2>;
  set["vadd4"] = decode_ways<Add, 4>;
  set["vavrg2"] = decode_ways<Average, 2>;
  set["vavrg4"] = decode_ways<Average, 4>;
  set["vmad"] = decode_ways<MultiplyAdd, 1>;
  set["vmax"] = decode_ways<Maximum, 1>;
  set["vmax2"] = decode_ways<Maximum, 2>;
  set["vmax4"] = decode_ways<Maximum, 4>;
  set["vmin"] = decode_ways<Minimum, 1>;
  set["vmin2"] = decode_ways<Minimum, 2>;
  set["vmin4"] = decode_ways<Minimum, 4>;
  set["vset"] = decode_ways<Compare, 1>;
  set["vset2"] = decode_ways<Compare, 2>;
  set["vset4"] = decode_ways<Compare, 4>;
  set["vshl"] = decode_ways<ShiftLeft, 1>;
  set["vshr"] = decode_ways<ShiftRight, 1>;
  set["vsub"] = decode_ways<Subtract, 1>;
  set["vsub2"] = decode_ways<Subtract, 2>;
  set["vsub4"] = decode_ways<Subtract, 4>;
}

}  // namespace warpsight::exec
