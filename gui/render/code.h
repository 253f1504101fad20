#pragma once

#include "gui/render/shapes.h"

namespace warpsight::gui {

/// One line of CUDA, PTX or TOML with its syntax coloured, in the painter's font, which has a fixed pitch.
void paint_code(QPainter& painter, const QRectF& area, const QString& line, const Theme& theme);

}  // namespace warpsight::gui
