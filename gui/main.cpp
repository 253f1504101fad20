// `warpsight view` and `warpsight plot` check their arguments and then become this program, so that the simulator
// needs no Qt. Started with only logs, as by a file manager, it views them.

#include <QApplication>
#include <QCommandLineParser>
#include <QLoggingCategory>
#include <cstdio>

#include "gui/figure/plot_command.h"
#include "gui/views/window/view_command.h"
#include "logformat/analysis/diff.h"
#include "logformat/report/stats.h"
#include "support/error.h"
#include "support/reach.h"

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

int start(int count, char** words) {
  QStringList arguments;
  for (int index = 0; index < count; ++index) arguments << QString::fromLocal8Bit(words[index]);
  QCommandLineParser parser;
  for (const char* flag : {"plot", "compare", "microseconds", "no-fold", "side-by-side", "absolute", "normalize"})
    parser.addOption(QCommandLineOption{flag});
  for (const char* name :
       {"screenshot", "theme", "size", "layout", "tab", "range", "select", "metric", "label", "output", "against",
        "style", "width", "height", "title", "save-recipe", "align", "pair", "allow"}) {
    parser.addOption({name, {}, "value"});
  }
  if (!parser.parse(arguments)) throw InputError(parser.errorText().toStdString() + " See `warpsight view --help`.");
  for (const QString& place : parser.values("allow")) allowed_places().push_back(place.toStdString());
  const auto range = [&](const char* name) {
    return parser.isSet(name) ? std::optional{log::parse_range(parser.value(name).toStdString())} : std::nullopt;
  };

  const std::optional<Align> align =
      parser.isSet("align") ? std::optional{parse_align(parser.value("align").toStdString())} : std::nullopt;
  Comparing comparing{align.value_or(Align::Kernel), parser.isSet("side-by-side")};
  for (const QString& pair : parser.values("pair")) comparing.pairs.push_back(log::parse_pair(pair.toStdString()));

  choose_platform(!parser.isSet("plot") && !parser.isSet("screenshot"));
  // Qt writes a PDF's fonts in the order of a hash table.
  QHashSeed::setDeterministicGlobalSeed();
  int own_count = 1;  // Qt would take --style and --title for itself.
  const QApplication application{own_count, words};
  QApplication::setOrganizationName("warpsight");
  QApplication::setApplicationName("viewer");
  if (!parser.isSet("plot")) {
    return view({parser.positionalArguments(), parser.value("screenshot"), parser.value("theme"), parser.value("size"),
                 parser.value("layout"), parser.value("tab"), range("range"), range("select"), parser.isSet("compare"),
                 comparing});
  }
  if (parser.isSet("absolute") && parser.isSet("normalize"))
    throw InputError("choose one of --absolute and --normalize");
  const bool scaled = parser.isSet("absolute") || parser.isSet("normalize");
  plot({parser.positionalArguments(), parser.values("metric"), parser.values("label"), parser.value("output"),
        parser.value("against"), parser.value("style"), parser.value("width"), parser.value("height"),
        parser.value("title"), parser.value("save-recipe"), range("range"), parser.isSet("microseconds"),
        parser.isSet("no-fold"), align, comparing, scaled ? std::optional{parser.isSet("absolute")} : std::nullopt});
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
