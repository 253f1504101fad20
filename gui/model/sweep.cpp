#include "gui/model/sweep.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <algorithm>

#include "gui/model/recipe_places.h"
#include "support/files.h"
#include "support/reach.h"

namespace warpsight::gui {

bool is_sweep(const QString& path) { return QFileInfo{path}.isDir(); }

std::vector<SweepRun> read_sweep(const QString& folder) {
  const QDir place{folder};
  if (!place.exists("points.json")) {
    throw InputError(Location{folder.toStdString()}, "this folder is not a sweep's: it has no points.json");
  }
  const Location index{place.filePath("points.json").toStdString()};
  const Reach reach{folder.toStdString()};
  reach.require(index.file, index);
  const QJsonDocument points = QJsonDocument::fromJson(QByteArray::fromStdString(read_file(index.file, 64 << 20)));
  std::vector<SweepRun> runs;
  for (const QJsonValue point : points.array()) {
    const std::string log = local_name(place.filePath(point["log"].toString()));
    reach.require(log, index);
    runs.push_back({point["benchmark"].toString(), point["label"].toString(), QString::fromStdString(log),
                    point["baseline"].toBool(), point["suite"].toString()});
    if (!point["log"].isString()) throw InputError(index, "this is damaged; running the sweep again rewrites it");
  }
  if (!points.isArray()) throw InputError(index, "this is damaged; running the sweep again rewrites it");
  if (runs.empty()) throw InputError(index, "this lists no finished point of a sweep");
  std::stable_partition(runs.begin(), runs.end(), [](const SweepRun& run) { return run.baseline; });
  return runs;
}

}  // namespace warpsight::gui
