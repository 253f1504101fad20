#pragma once

#include "engine/exec/vector/memory.h"

// Textures of one level whose lanes all stay inside, or are clamped. The roundings are those of memory/sampler.cpp.

namespace warpsight::exec::avx2 {

inline constexpr hn::Full256<double> doubles;
inline constexpr hn::Full128<float> four_floats;

/// Each lane's texels along one axis, as byte offsets.
struct AxisTaps {
  Vectors nearer, farther, fraction;
};

/// Rounds `coordinates * scale + shift` down. What a word cannot hold becomes its least value.
HWY_INLINE hn::Vec256<s32> fixed_point(const u32* coordinates, double scale, double shift) {
  const auto four = [&](const u32* first) HWY_ATTR {
    const auto place = hn::PromoteTo(doubles, hn::BitCast(four_floats, hn::Load(four_words, first)));
    return hn::Vec128<s32>{
        _mm256_cvttpd_epi32(hn::Floor(place * hn::Set(doubles, scale) + hn::Set(doubles, shift)).raw)};
  };
  return hn::Combine(signed_words, four(coordinates + 4), four(coordinates));
}

/// Returns the lanes that need another address mode than clamping.
HWY_INLINE LaneMask find_taps(const u32* coordinates, bool whole, const Texture& texture, unsigned axis,
                              AxisTaps& taps) {
  const bool filters = !whole && texture.linear_filter;
  const bool clamps = addressing_along(texture, texture.normalized_coordinates, axis) == Texture::Addressing::Clamp;
  const u32 size = axis == 0 ? texture.image.width : texture.image.height;
  const Words stride =
      hn::Set(words, static_cast<u32>(axis == 0 ? texture.image.texel_bytes() : texture.image.row_bytes));
  const double scale = subtexels * (texture.normalized_coordinates ? size : 1.0),
               shift = filters ? 0.5 - subtexels / 2.0 : 0;
  LaneMask others = 0;
  WARPSIGHT_EACH_VECTOR(at) {
    const auto fixed = whole ? hn::Zero(signed_words) : fixed_point(coordinates + at, scale, shift);
    const auto index = whole ? hn::BitCast(signed_words, vector_at(coordinates, at)) : hn::ShiftRight<8>(fixed);
    const auto inside = hn::Clamp(index, hn::Zero(signed_words), hn::Set(signed_words, static_cast<s32>(size - 1)));
    const auto stays = hn::BitCast(words, index) < hn::Set(words, size - (filters ? 1 : 0));
    taps.nearer[at] = hn::BitCast(words, inside) * stride;
    taps.farther[at] = taps.nearer[at] + hn::IfThenElseZero(stays, stride);
    taps.fraction[at] = hn::IfThenElseZero(stays, hn::BitCast(words, fixed) & hn::Set(words, subtexels - 1));
    others |= lanes_of(fixed == hn::Set(signed_words, INT32_MIN), at) | (clamps ? 0 : lanes_of(hn::Not(stays), at));
  }
  return others;
}

/// A linear filter over floats, for the lanes from `at` on. Leaves their last texels that count in `survey`.
HWY_INLINE void filter_floats(const AxisTaps& x, const AxisTaps& y, unsigned at, Survey& survey, unsigned count,
                              Vectors* channels) {
  const Words right = x.fraction[at], left = hn::Set(words, subtexels) - right;
  const Words left_down = hn::ShiftRight<8>(left * y.fraction[at] + hn::Set(words, subtexels / 2 - 1));
  const Words right_down = hn::ShiftRight<8>(right * y.fraction[at] + hn::Set(words, subtexels / 2));
  const Words weights[] = {left - left_down, right - right_down, left_down,
                           right_down};  // NOLINT(modernize-avoid-c-arrays)
  for (unsigned channel = 0; channel < count; ++channel) {
    auto low = hn::Zero(doubles), high = low;
    Words last = hn::Zero(words);
    for (unsigned tap = 0; tap < 4; ++tap) {
      if (is_zero(weights[tap])) continue;
      const auto is_idle = weights[tap] == hn::Zero(words);
      last = hn::IfThenElse(is_idle, last,
                            (tap % 2 == 0 ? x.nearer : x.farther)[at] + (tap < 2 ? y.nearer : y.farther)[at]);
      hn::Store(last, words, &survey.offsets.lane[at]);
      const Floats texels = hn::BitCast(
          floats, hn::IfThenZeroElse(is_idle, fetch_eight(survey.data + 4 * channel, &survey.offsets.lane[at])));
      const Floats shares =
          hn::ConvertTo(floats, hn::BitCast(signed_words, weights[tap])) * hn::Set(floats, 1.0F / subtexels);
      low += hn::PromoteTo(doubles, hn::LowerHalf(shares)) * hn::PromoteTo(doubles, hn::LowerHalf(texels));
      high += hn::PromoteTo(doubles, hn::UpperHalf(four_floats, shares)) *
              hn::PromoteTo(doubles, hn::UpperHalf(four_floats, texels));
    }
    const Floats sums = hn::Combine(floats, hn::DemoteTo(four_floats, high), hn::DemoteTo(four_floats, low));
    channels[channel][at] =
        hn::BitCast(words, hn::IfThenElse(hn::IsNaN(sums), hn::Set(floats, primitive::canonical_nan), sums));
  }
}

HWY_FLATTEN inline void read_flat_texture_quickly(const Op& op, Context& context, LaneMask lanes) {
  static constexpr Row zeros{};
  const auto& read = op.details<TextureRead>();
  const Texture& texture = texture_of(op, context, read.image.handle, first_lane(lanes));
  const Image& image = texture.image;
  const bool filters = !read.whole && texture.linear_filter;
  const bool has_words = image.channel_bytes == 4 && !texture.normalized_values;
  const Bytes bytes = image.row_bytes * (image.height - 1) + Bytes{image.width} * image.texel_bytes();
  const u32* second = read.image.coordinates.size() > 1 ? context.row(read.image.coordinates[1]) : zeros.lane.data();
  // `filter_floats` keeps only each lane's last texel, and an observer needs them all.
  const bool is_simple = is_uniform(context.row(read.image.handle.low), lanes) &&
                         is_uniform(context.row(read.image.handle.high), lanes) && texture.mipmapping.levels <= 1 &&
                         texture.first_layer == 0 && image.width != 0 && bytes <= INT32_MAX &&
                         image.address + bytes <= context.bounds(op, image.address).end &&
                         (!filters || (has_words && image.format == Image::Format::Float &&
                                       !context.block->is_watched(op, device_base, device_base + device_span)));
  AxisTaps x, y;
  if (!is_simple || (find_taps(context.row(read.image.coordinates[0]), read.whole, texture, 0, x) & lanes) != 0 ||
      (find_taps(second, read.whole, texture, 1, y) & lanes) != 0) {
    return read_flat_texture(op, context, lanes);
  }
  Survey survey;
  survey.space = isa::Space::Global;
  survey.begin = image.address + context.bounds(op, image.address).shift;
  survey.end = survey.begin + bytes;
  survey.pattern = Survey::Pattern::Scattered;
  survey.data = context.host(survey.begin);
  if (context.draft != nullptr) {
    context.draft->enter(op.instruction);
    context.draft->read_in_place(survey.begin, survey.end);
  }
  Vectors channels[4];  // NOLINT(modernize-avoid-c-arrays)
  for (unsigned at = 0; at < warp_size; at += step) {
    hn::Store(x.nearer[at] + y.nearer[at], words, &survey.offsets.lane[at]);
    if (filters) filter_floats(x, y, at, survey, image.channels, channels);
    for (unsigned channel = 0; !filters && has_words && channel < image.channels; ++channel) {
      channels[channel][at] = fetch_eight(survey.data + 4 * channel, &survey.offsets.lane[at]);
    }
  }
  begin_access(op, context, survey, lanes, Verb::Load, image.texel_bytes());
  context.set_predicate(read.resident, lanes, all_lanes);
  for (unsigned i = 0; has_words && i < read.results.size(); ++i) {
    write_row(context.row(read.results[i]), lanes, i < image.channels ? channels[i] : read_row(zeros.lane.data()));
  }
  for (const unsigned lane : EachBit{has_words ? 0 : lanes}) {
    const Texel texel = texel_value(texture, survey.data + survey.offsets.lane[lane]);
    for (std::size_t i = 0; i < texel.size(); ++i) context.row(read.results[i])[lane] = texel[i];
  }
}

inline void add_textures(Replacements& table) { table[read_flat_texture] = read_flat_texture_quickly; }

}  // namespace warpsight::exec::avx2
