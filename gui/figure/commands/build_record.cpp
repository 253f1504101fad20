#include "gui/figure/commands/build_record.h"

#include <QCryptographicHash>
#include <QJsonDocument>
#include <filesystem>

#include "gui/model/format.h"
#include "gui/model/sweep.h"
#include "support/output.h"

namespace warpsight::gui {
namespace {

constexpr const char* record_file = ".warpsight-built.json";

QString hash_of(const QByteArray& bytes) { return QCryptographicHash::hash(bytes, QCryptographicHash::Sha256).toHex(); }

/// Logs can be gigabytes, so they are judged by their size and time.
std::optional<QByteArray> size_and_time(const std::string& path) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(path, missing);
  if (missing) return {};
  const auto time = std::filesystem::last_write_time(path, missing).time_since_epoch().count();
  return QByteArray::number(qulonglong(size)) + ' ' + QByteArray::number(qlonglong(time)) + '\n';
}

}  // namespace

QByteArray bytes_of_file(const QString& path) {
  QFile file{path};
  return QFileInfo{path}.isFile() && file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray{};
}

BuildRecord::BuildRecord(const QDir& folder)
    : folder_(folder.absolutePath()),
      entries_(QJsonDocument::fromJson(bytes_of_file(folder.filePath(record_file))).object()) {}

bool BuildRecord::is_current(const QString& output, const QString& stamp) const {
  const QJsonValue entry = entries_[folder_.relativeFilePath(QFileInfo{output}.absoluteFilePath())];
  return !stamp.isEmpty() && entry["inputs"] == stamp && entry["output"] == hash_of(bytes_of_file(output));
}

void BuildRecord::note(const QString& output, const QString& stamp, const QByteArray& bytes) {
  entries_[folder_.relativeFilePath(QFileInfo{output}.absoluteFilePath())] =
      QJsonObject{{"inputs", stamp}, {"output", hash_of(bytes)}};
  changed_ = true;
}

void BuildRecord::save() const {
  if (!changed_) return;
  write_output(folder_.filePath(record_file).toStdString(), files_starting_with("a record of outputs", {"{"}),
               QJsonDocument{entries_}.toJson().toStdString());
}

QString stamp_of_inputs(const std::string& path, const RecipeFile& file) {
  QByteArray inputs = size_and_time("/proc/self/exe").value_or("") + bytes_of_file(text_of(path));
  for (const std::string& base : file.bases) inputs += bytes_of_file(text_of(base));
  std::vector<std::string> logs;
  for (const std::string& named : all_logs(file.recipe)) {
    if (!is_sweep(text_of(named))) {
      logs.push_back(named);
      continue;
    }
    for (const SweepRun& run : read_sweep(text_of(named))) {
      logs.push_back(run.log.toStdString());
      inputs += (run.label() + '\n' + run.suite + (run.baseline ? "\nbaseline\n" : "\n")).toUtf8();
    }
  }
  for (const std::string& log : logs) {
    const std::optional<QByteArray> stamp = size_and_time(log);
    if (!stamp) return {};
    inputs += *stamp;
  }
  return hash_of(inputs);
}

}  // namespace warpsight::gui
