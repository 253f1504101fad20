#include "gui/model/open_log.h"

#include <QTemporaryDir>

#include "logformat/import.h"

namespace warpsight::gui {

std::shared_ptr<log::Reader> open_log(const std::string& path) {
  if (!log::is_aerialvision_log(path)) return std::make_shared<log::Reader>(path);
  struct Imported {
    QTemporaryDir folder;
    std::optional<log::Reader> reader;
  };
  const auto imported = std::make_shared<Imported>();
  if (!imported->folder.isValid()) throw std::runtime_error(path + ": cannot make a temporary folder to import it in");
  const std::string copy = imported->folder.filePath("imported.h5").toStdString();
  log::import_aerialvision(path, copy);
  return {imported, &imported->reader.emplace(copy)};
}

}  // namespace warpsight::gui
