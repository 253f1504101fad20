#pragma once

class QWidget;

namespace warpsight::gui {

class Model;

/// The part of the toolbar that belongs to one log: replay, the run's state, and the controls of a live run.
QWidget* make_status_strip(Model& model);

}  // namespace warpsight::gui
