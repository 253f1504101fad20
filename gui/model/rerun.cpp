#include "gui/model/rerun.h"

#include <QRegularExpression>

#include "gui/model/format.h"

namespace warpsight::gui {

QString quote_command(const QStringList& words) {
  static const QRegularExpression plain{R"(\A[\w@%+=:,./-]+\z)"};
  static const QRegularExpression unseen{R"([\p{C}\p{Zl}\p{Zp}])"};
  QStringList quoted;
  for (QString word : words) {
    // Line breaks and marks that reorder text could hide part of a command that the user is asked to approve.
    word.replace(unseen, "\uFFFD");
    quoted << (plain.match(word).hasMatch() ? word : '\'' + word.replace('\'', "'\\''") + '\'');
  }
  return quoted.join(' ');
}

std::optional<QStringList> detail_arguments(const log::HostInfo& host, log::Range range) {
  static const QStringList flags{"--cold-caches", "--functional", "--strict", "--paused",
                                 "--gui",         "--quiet",      "--no-log"};
  static const QStringList dropped{"-o", "--output", "--detail", "--paused", "--break", "--gui", "--no-log"};
  if (host.command.size() < 3 || host.command[1] != "run") return {};
  QStringList words;
  for (std::size_t index = 2; index < host.command.size(); ++index) words << text_of(host.command[index]);

  QStringList kept{"--detail", QString{"%1:%2"}.arg(range.from).arg(range.to)};
  while (!words.isEmpty() && words[0].startsWith('-') && words[0] != "--") {
    const bool is_long = words[0].startsWith("--");
    const QString name = is_long ? words[0].section('=', 0, 0) : words[0].left(2);
    const qsizetype count = flags.contains(name) || name != words[0] ? 1 : 2;
    if (!dropped.contains(name)) kept << words.mid(0, count);
    words = words.mid(count);
  }
  if (words.isEmpty()) return {};
  return kept + words;
}

}  // namespace warpsight::gui
