#include "gui/figure/origin.h"

#include <QCryptographicHash>
#include <QRegularExpression>
#include <map>
#include <set>

#include "gui/model/format.h"
#include "logformat/analysis/text.h"
#include "logformat/schema/settings.h"

namespace warpsight::gui {

LogOrigin origin_of(log::Reader& reader, const std::string& path) {
  static const QRegularExpression folders{".*[/:]"};
  const log::RunInfo& run = reader.catalog().run;
  QCryptographicHash hash{QCryptographicHash::Sha256};
  hash.addData(QByteArray::fromStdString(run.configuration) + QByteArray::number(qulonglong(reader.catalog().cycles)));
  for (const std::uint64_t count : reader.totals().counts) hash.addData(' ' + QByteArray::number(qulonglong(count)));
  LogOrigin origin{text_of(path).remove(folders), hash.result().toHex().left(16), text_of(run.chip.name),
                   text_of(run.host.build)};
  for (const log::PluginInfo& plugin : run.plugins) origin.plugins << text_of(plugin.name + ' ' + plugin.hash);
  // A sweep gives each point a GPU file of one name, so the card's says more.
  for (const auto& [key, value] : log::settings_of(run.configuration)) {
    if (key == "device.name") origin.gpu = text_of(value);
    if (key == "device.validated") origin.unvalidated = value == "false";
  }
  return origin;
}

QStringList origin_lines(const std::vector<LogOrigin>& origins) {
  std::map<QString, std::set<QString>> by_maker;
  for (const LogOrigin& log : origins) {
    const QString maker = "Build: " + (log.build.isEmpty() ? "not recorded" : log.build) +
                          ". Plug-ins: " + (log.plugins.isEmpty() ? "none" : log.plugins.join("; ")) +
                          ". GPU: " + marked(log.gpu, log.unvalidated ? "not validated against hardware" : "") + '.';
    by_maker[maker].insert("  " + log.results + ' ' + log.name);
  }
  QStringList lines{"Made with Warpsight from these logs. Each has a hash of its configuration and totals."};
  for (const auto& [maker, logs] : by_maker) {
    QStringList by_name{logs.begin(), logs.end()};
    std::ranges::stable_sort(by_name, {}, [](const QString& line) { return line.section(' ', 3); });
    lines << maker << by_name;
  }
  for (QString& line : lines) line = text_of(log::printable(line.toStdString()));
  return lines;
}

}  // namespace warpsight::gui
