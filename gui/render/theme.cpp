#include "gui/render/theme.h"

#include <algorithm>

#include "gui/model/warp_states.h"

namespace warpsight::gui {
namespace {

ColourTable interpolate(std::vector<QRgb> stops) {
  ColourTable table{};
  for (std::size_t index = 0; index < table.size(); ++index) {
    const double at = double(index) / 255 * double(stops.size() - 1);
    const std::size_t stop = std::min(std::size_t(at), stops.size() - 2);
    table[index] = mix(stops[stop], stops[stop + 1], at - double(stop)).rgb();
  }
  return table;
}

}  // namespace

const Theme& dark_theme() {
  static const Theme theme{true,     0x1e2128, 0x16181d, 0x2c303a, 0x343946, 0xe4e7ec,
                           0x949cab, 0x5ca8ff, 0xff9352, 0x5ad19a, 0x8ab9ff, 0xd9b36c};
  return theme;
}

const Theme& light_theme() {
  static const Theme theme{false,    0xf2f4f7, 0xffffff, 0xe2e6ec, 0xd3d8e0, 0x1b1f27,
                           0x5d6675, 0x1668c9, 0xbf4a00, 0x0f7a4d, 0x1450a8, 0x8a5a00};
  return theme;
}

const Theme& paper_theme() {
  static const Theme theme{false,    0xffffff, 0xffffff, 0xdddddd, 0xcccccc,  Qt::black,
                           0x333333, 0x0072b2, 0xd55e00, 0x009e73, Qt::black, Qt::black};
  return theme;
}

QColor with_alpha(QColor colour, int alpha) {
  colour.setAlpha(alpha);
  return colour;
}

QColor mix(const QColor& from, const QColor& to, double share) {
  const auto blend = [share](int a, int b) { return qRound(a + (b - a) * share); };
  return {blend(from.red(), to.red()), blend(from.green(), to.green()), blend(from.blue(), to.blue())};
}

QColor text_on(const QColor& background) {
  const double luma = 0.3 * background.red() + 0.59 * background.green() + 0.11 * background.blue();
  return luma > 140 ? QColor{0x101216} : QColor{Qt::white};
}

QColor series_colour(std::size_t index) {
  constexpr std::array<QRgb, 7> palette{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0xd55e00, 0x56b4e9, 0xd8cb3a};
  const QColor colour{palette[index % palette.size()]};
  const std::size_t shade = index / palette.size() % 3;
  return shade == 0 ? colour : mix(colour, shade == 1 ? Qt::white : Qt::black, 0.4);
}

QColor state_colour(std::size_t group) {
  constexpr std::array<QRgb, state_groups.size()> palette{0x009e73, 0x56b4e9, 0x0072b2, 0xe3d64a,
                                                          0xd55e00, 0xe69f00, 0xcc79a7, 0x868c98};
  return palette[group];
}

const ColourTable& colour_table(ColourMap map) {
  // Ten even samples of each published map.
  static const std::array tables{
      interpolate({0x440154, 0x482878, 0x3e4989, 0x31688e, 0x26828e, 0x1f9e89, 0x35b779, 0x6ece58, 0xb5de2b, 0xfde725}),
      interpolate({0x000004, 0x180f3d, 0x440f76, 0x721f81, 0x9e2f7f, 0xcd4071, 0xf1605d, 0xfd9668, 0xfeca8d, 0xfcfdbf}),
      interpolate({0x00224e, 0x123570, 0x3b496c, 0x575d6d, 0x707173, 0x8a8678, 0xa59c74, 0xc3b369, 0xe1cc55, 0xfee838}),
      interpolate({0xffffff, 0x000000}), interpolate({0x2166ac, 0x67a9cf, 0xf0f0f0, 0xef8a62, 0xb2182b})};
  return tables[std::size_t(map)];
}

QColor Ink::fill(const QColor& colour, std::size_t index) const {
  constexpr std::array greys{70, 235, 150, 255, 195};
  const int grey = greys[index % greys.size()];
  return greyscale ? QColor{grey, grey, grey} : colour;
}

}  // namespace warpsight::gui
