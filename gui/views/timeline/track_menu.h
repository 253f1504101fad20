#pragma once

#include <cstddef>

class QMenu;

namespace warpsight::gui {

class Model;
class TrackView;

/// Everything that can be done to one track. The menu deletes itself when it closes.
QMenu* track_menu(TrackView& view, Model& model, std::size_t index);

}  // namespace warpsight::gui
