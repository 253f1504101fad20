#pragma once

#include <QStringList>
#include <functional>
#include <vector>

class QWidget;

namespace warpsight::gui {

class Document;
class Model;
struct Recipe;

struct RunRequest {
  QStringList arguments;  ///< The words after `run`, less the log.
  QString folder, log;
  QStringList preparation;  ///< If not empty, the words of another run, which must succeed first.
};

/// Asks for a target, a GPU and settings. It starts from the command of `like`, if that is not null and has one.
void open_run_dialog(QWidget* parent, const QString& target, Model* like, std::function<void(const RunRequest&)> run);

/// Asks for one change to a line or a setting, and has the model's Proofs want it measured.
void open_what_if_dialog(QWidget* parent, Model& model);

/// Lists this user's live runs, here or on another host.
void open_attach_dialog(QWidget* parent, std::function<void(const QString& log)> attach);

/// Previews the figure at its true size, and saves it with its recipe. `logs` are as a FigureReader takes them.
void open_export_dialog(QWidget* parent, const std::vector<Document*>& logs, const Recipe& recipe);

struct PaletteEntry {
  QString text, hint;
  std::function<void()> act;
};

/// Finds a command by typing parts of its name.
void open_palette(QWidget* parent, std::vector<PaletteEntry> entries);

}  // namespace warpsight::gui
