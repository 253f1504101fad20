#pragma once

#include <optional>

class QWidget;

namespace warpsight::gui {

class Model;

/// Lets the user write a formula, or change the one at `index`, and adds its track.
void edit_formula(QWidget* parent, Model& model, std::optional<std::size_t> index = {});

}  // namespace warpsight::gui
