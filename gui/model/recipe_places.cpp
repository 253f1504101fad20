#include "gui/model/recipe_places.h"

#include <QCryptographicHash>
#include <QSettings>

#include "logformat/remote/remote.h"
#include "support/draft.h"
#include "support/reach.h"

namespace warpsight::gui {
namespace {

QSettings saved_recipes() { return QSettings{"warpsight", "recipes"}; }

QString settings_key(const std::string& recipe) {
  return QCryptographicHash::hash(QByteArray::fromStdString(real_path(recipe)), QCryptographicHash::Sha256).toHex();
}

QString place_of_log(const std::string& log) {
  return QString::fromStdString(log::split_remote(log) ? log : real_path(log));
}

}  // namespace

std::string local_name(const QString& path) {
  return (path.section('/', 0, 0).contains(':') ? "./" + path : path).toStdString();
}

void remember_logs(const std::string& recipe, const std::vector<std::string>& logs) {
  const std::string folder = real_path(recipe).substr(0, real_path(recipe).rfind('/'));
  QStringList places;
  for (const std::string& log : logs) {
    if (const QString place = place_of_log(log); !lies_in(place.toStdString(), folder)) places << place;
  }
  if (!places.isEmpty()) saved_recipes().setValue(settings_key(recipe), places);
}

void require_allowed_logs(const std::string& recipe, const std::vector<std::string>& logs, const std::string& folder) {
  const QStringList known = saved_recipes().value(settings_key(recipe)).toStringList();
  const Reach reach{folder.empty() ? recipe : folder};
  for (const std::string& log : logs) {
    if (known.contains(place_of_log(log))) continue;
    if (const std::optional<log::RemotePath> remote = log::split_remote(log)) {
      require_allowed_host(remote->host, {recipe});
    } else {
      reach.require(log, {recipe});
    }
  }
}

}  // namespace warpsight::gui
