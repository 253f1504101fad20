#pragma once

#include "gui/model/contents.h"
#include "gui/render/shapes.h"

// Single instructions and memory requests, from a run with --detail. Each Detail here is of one SM.

namespace warpsight::gui {

/// The issues of one warp slot, in order.
using WarpRow = std::span<const log::IssueRecord>;
std::vector<WarpRow> warp_rows(const log::Detail& detail);
std::span<const log::RequestRecord> requests_of(const log::Detail& detail, const log::IssueRecord& issue);

QString opcode_of(const Contents& contents, const log::IssueRecord& issue);

/// Each wait in its reason's colour, each issue as a mark, and under them each request's way through memory.
void paint_warp(QPainter& painter, const QRectF& row, WarpRow warp, const log::Detail& detail, const TimeAxis& axis,
                const Contents& contents, const Theme& theme);
/// A row for each lane of one warp: blank where the lane is inactive, and otherwise coloured by source line.
void paint_lanes_by_time(QPainter& painter, const QRectF& plot, WarpRow warp, const TimeAxis& axis,
                         const Contents& contents, const Theme& theme);

/// The sectors that an instruction touches, or its passes through the banks; 0 if it has no access.
std::size_t access_cost(const log::Detail& detail, const log::IssueRecord& issue);

/// What a warp's access comes to: "32 lanes touch 32 sectors in 32 lines, where 4 sectors would do".
QString describe_access(const log::Detail& detail, const log::IssueRecord& issue);
/// The 32 lanes, each joined to its sector or bank, and below them the way of each request.
void paint_instruction(QPainter& painter, QRectF area, const log::Detail& detail, const log::IssueRecord& issue,
                       const Theme& theme);

}  // namespace warpsight::gui
