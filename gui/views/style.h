#pragma once

#include <QString>

#include "gui/model/format.h"
#include "gui/render/theme.h"

class QBoxLayout;
class QLabel;
class QWidget;

namespace warpsight::gui {

/// Styles the whole application.
void apply_theme(const Theme& theme);
const Theme& current_theme();

/// A label that never reads its text as markup. `role` is "heading", "title", "faint" or "error".
QLabel* plain_label(const QString& text, const char* role = "", bool wrap = false);
/// Keeps Qt from reading "&" in a menu or tab as a shortcut.
QString plain_menu_text(QString text);
QFont code_font();

/// Layouts with no margins of their own.
QBoxLayout* column_in(QWidget* parent, int margin = 0, int spacing = 0);
QBoxLayout* row_in(QBoxLayout* parent, int spacing = 8);

void show_error(QWidget* parent, const QString& message);
/// Asks a question that `yes` answers, with Cancel as the default.
bool confirm(QWidget* parent, const QString& question, const QString& details, const QString& yes);

}  // namespace warpsight::gui
