#include "gui/views/window/view_command.h"

#include <QApplication>
#include <QBuffer>
#include <QScreen>
#include <QSettings>
#include <QTemporaryDir>
#include <algorithm>

#include "gui/figure/figure.h"
#include "gui/model/open_log.h"
#include "gui/views/style.h"
#include "gui/views/window/main_window.h"
#include "gui/views/window/workspace.h"

namespace warpsight::gui {
namespace {

QSize parse_window_size(const QString& text) {
  const QSize size{text.section('x', 0, 0).toInt(), text.section('x', 1).toInt()};
  if (size.width() >= 640 && size.height() >= 480 && size.width() <= 8192 && size.height() <= 8192) return size;
  throw InputError("--size needs WIDTHxHEIGHT, from 640x480 to 8192x8192, not \"" + text.toStdString() + '"');
}

void set_up(Workspace& workspace, const ViewOptions& options, const std::optional<Arrangement>& layout) {
  Model& model = workspace.model();
  if (layout) model.arrange(*layout);
  model.set_comparing(options.comparing);
  if (options.range) model.viewport().show(*options.range);
  model.viewport().select(options.selection);
  if (options.range || model.viewport().selection()) {
    const log::Range focus = model.viewport().selection().value_or(model.viewport().axis().range());
    model.viewport().set_cursor(double(focus.from + focus.to) / 2);
  }
  if (!options.tab.isEmpty()) workspace.show_tab(options.tab);
}

void save_screenshot(MainWindow& window, const QString& path) {
  window.settle();
  if (const QString problem = window.problem(); !problem.isEmpty()) throw InputError(problem.toStdString());
  QBuffer buffer;
  window.grab().save(&buffer, "PNG");
  save_figure(path.toStdString(), FigureFormat::Png, buffer.data());
}

}  // namespace

void fit_on_screen(QWidget& window, const QRect& screen) {
  // The window manager adds its frame only once the window is shown.
  const QRect room = screen.marginsRemoved({4, 40, 4, 4});
  const bool too_large = window.width() > room.width() || window.height() > room.height();
  if (!too_large && room.contains(window.geometry())) return;
  QRect place{{}, window.size().boundedTo(room.size())};
  place.moveCenter(room.center());
  window.setGeometry(place);
  if (too_large) window.setWindowState(Qt::WindowMaximized);
}

int view(const ViewOptions& options) {
  const bool interactive = options.screenshot.isEmpty();
  if (!interactive && !options.screenshot.endsWith(".png", Qt::CaseInsensitive)) {
    throw InputError(Location{options.screenshot.toStdString()}, "a screenshot's name must end in .png");
  }
  if (!QStringList{"", "dark", "light"}.contains(options.theme)) throw InputError("--theme is dark or light");
  const QStringList tabs{"source",   "kernels", "buffers",  "memory", "pipeline",
                         "roofline", "config",  "snapshot", "compare"};
  if (!options.tab.isEmpty() && !tabs.contains(options.tab)) {
    throw InputError("--tab is one of: " + tabs.join(", ").toStdString());
  }
  if (options.compare && options.logs.size() < 2) throw InputError("--compare needs two logs or more");
  require_pairs(options.comparing.pairs, std::size_t(options.logs.size()),
                [&](std::size_t index) { return open_log(options.logs[qsizetype(index)].toStdString()); });
  std::optional<Arrangement> layout;
  if (!options.layout.isEmpty()) layout = load_layout(options.layout.toStdString());

  // A screenshot neither depends on the user's settings nor changes them.
  const std::unique_ptr<QTemporaryDir> scratch = interactive ? nullptr : std::make_unique<QTemporaryDir>();
  const auto settings = interactive ? std::make_unique<QSettings>()
                                    : std::make_unique<QSettings>(scratch->filePath("settings"), QSettings::IniFormat);
  const QString theme = options.theme.isEmpty() ? settings->value("theme").toString() : options.theme;
  apply_theme(theme == "light" ? light_theme() : dark_theme());
  MainWindow window{*settings};
  if (!options.size.isEmpty()) {
    window.resize(parse_window_size(options.size));
  } else if (interactive) {
    window.restoreGeometry(settings->value("geometry").toByteArray());
    fit_on_screen(window, window.screen()->availableGeometry());
  }

  const auto prepare = [&](Workspace& workspace) { set_up(workspace, options, layout); };
  // A card's samples are the baseline of the logs that are named with them.
  QStringList logs = options.logs;
  const auto simulated = std::stable_partition(logs.begin(), logs.end(),
                                               [](const QString& path) { return log::is_profile(path.toStdString()); });
  const bool compares = options.compare || (simulated != logs.begin() && simulated != logs.end());
  if (compares) window.compare(logs, prepare);
  for (const QString& path : compares ? QStringList{} : logs) window.open(path, prepare);
  window.show();
  if (interactive) return QApplication::exec();
  save_screenshot(window, options.screenshot);
  return 0;
}

}  // namespace warpsight::gui
