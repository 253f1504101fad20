#pragma once

class QWidget;

namespace warpsight::gui {

class Model;

/// Lets the user say which of the baseline's kernels each of this log's is to be compared with.
void pair_kernels_by_hand(QWidget* parent, Model& model);

}  // namespace warpsight::gui
