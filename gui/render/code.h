#pragma once

#include "gui/render/shapes.h"

namespace warpsight::gui {

inline constexpr int code_line_height = 17;

/// Where each further row begins, if a line of code is wrapped to rows of `fitting` characters.
std::vector<qsizetype> code_breaks(const QString& line, qsizetype fitting, std::size_t most_rows);

/// One line of CUDA, PTX or TOML with its syntax coloured, in the painter's font, which has a fixed pitch. It
/// wraps if `area` has the height of several lines.
void paint_code(QPainter& painter, const QRectF& area, const QString& line, const Theme& theme);

}  // namespace warpsight::gui
