// `warpsight view`, `plot` and `build` check their arguments and then become this program, so that the simulator
// needs no Qt. Started with only logs, as by a file manager, it views them.

#include <QApplication>
#include <QLoggingCategory>
#include <cstdio>

#include "gui/figure/commands/build_command.h"
#include "gui/figure/commands/plot_command.h"
#include "gui/model/format.h"
#include "gui/views/window/view_command.h"
#include "logformat/analysis/diff.h"
#include "logformat/report/stats.h"
#include "support/error.h"
#include "support/options/viewer.h"

namespace warpsight::gui {
namespace {

void choose_platform(bool needs_display) {
  if (!needs_display) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    // That platform warns of each thing that a real display would have.
    QLoggingCategory::setFilterRules("default.warning=false");
  }
#ifdef Q_OS_LINUX
  if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
      qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
    throw InputError("there is no display to open a window on; --screenshot FILE.png draws it without one");
  }
#endif
}

QStringList texts_of(const std::vector<std::string>& words) {
  QStringList texts;
  for (const std::string& word : words) texts << text_of(word);
  return texts;
}

std::optional<log::Range> range_if_given(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional{log::parse_range(text)};
}

Comparing comparing_of(const std::string& align, bool side_by_side, const std::vector<std::string>& pairs) {
  Comparing comparing{align.empty() ? Align::Kernel : parse_align(align), side_by_side};
  for (const std::string& pair : pairs) comparing.pairs.push_back(log::parse_pair(pair));
  return comparing;
}

ViewOptions options_of(const ViewArguments& given) {
  return {.logs = texts_of(given.logs),
          .screenshot = text_of(given.screenshot),
          .theme = text_of(given.theme),
          .size = text_of(given.size),
          .layout = text_of(given.layout),
          .tab = text_of(given.tab),
          .range = range_if_given(given.range),
          .selection = range_if_given(given.selection),
          .compare = given.compare,
          .comparing = comparing_of(given.align, given.side_by_side, given.pairs)};
}

int start(int count, char** words) {
  const std::string first = count > 1 ? words[1] : "";
  const std::string command = first == "--plot" || first == "--build" ? first.substr(2) : "view";
  const bool views = command == "view";
  ViewArguments for_view;
  PlotArguments for_plot;
  BuildArguments for_build;
  const Syntax syntax = views ? for_view.syntax() : command == "plot" ? for_plot.syntax() : for_build.syntax();
  if (!parse_arguments(command, "", syntax, {words + (views ? 1 : 2), words + count})) return 0;
  const ViewOptions view_options = options_of(for_view);

  choose_platform(views && for_view.screenshot.empty());
  // Qt writes a PDF's fonts in the order of a hash table, which would differ from one run to the next.
  QHashSeed::setDeterministicGlobalSeed();
  int own_count = 1;  // Qt would take --style and --title for itself.
  const QApplication application{own_count, words};
  QApplication::setOrganizationName("warpsight");
  QApplication::setApplicationName("viewer");
  if (views) return view(view_options);
  if (command == "build") return build(for_build);
  plot(for_plot);
  return 0;
}

}  // namespace
}  // namespace warpsight::gui

int main(int count, char** words) {
  try {
    return warpsight::gui::start(count, words);
  } catch (const warpsight::InputError& error) {
    std::fprintf(stderr, "warpsight: %s\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpsight: %s\n", error.what());
    return 1;
  }
}
