#include "gui/model/rerun.h"

#include <QRegularExpression>

#include "gui/model/format.h"
#include "support/options/run.h"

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
  RunArguments run;
  const SplitArguments recorded = run.split_recorded(host.command);
  if (recorded.rest.empty()) return {};
  QStringList kept{"--detail", QString{"%1:%2"}.arg(range.from).arg(range.to)};
  for (const GivenOption& option : recorded.options) {
    if (run.is_for_one_run(option) || option.sets(run.detail)) continue;
    for (const std::string& word : option.words) kept << text_of(word);
  }
  for (const std::string& word : recorded.rest) kept << text_of(word);
  return kept;
}

}  // namespace warpsight::gui
