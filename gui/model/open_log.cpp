#include "gui/model/open_log.h"

#include <QTemporaryDir>

#include "logformat/import/import.h"
#include "support/error.h"

namespace warpsight::gui {

std::shared_ptr<log::Reader> open_log(const std::string& path, const log::SimulatedLog& simulated) {
  const bool is_profile = log::is_profile(path);
  if (!is_profile && !log::is_aerialvision_log(path)) return std::make_shared<log::Reader>(path);
  struct Imported {
    QTemporaryDir folder;
    std::optional<log::Reader> reader;
  };
  const auto imported = std::make_shared<Imported>();
  if (!imported->folder.isValid()) throw std::runtime_error(path + ": cannot make a temporary folder to import it in");
  const std::string copy = imported->folder.filePath("imported.h5").toStdString();
  if (is_profile) {
    log::import_profile(path, copy, simulated);
  } else {
    log::import_aerialvision(path, copy);
  }
  return {imported, &imported->reader.emplace(copy)};
}

void require_pairs(const log::NamePairs& pairs, std::size_t count, const OpenLog& open) {
  if (!pairs.empty() && count < 2) throw InputError("--pair needs two logs or more, the baseline first");
  const auto require = [&](std::size_t index, const std::string& name) {
    const std::shared_ptr<log::Reader> reader = open(index);
    log::require_kernel(reader->catalog(), name, reader->path());
  };
  for (const auto& [before, after] : pairs) {
    require(0, before);
    for (std::size_t index = 1;; ++index) try {
        require(index, after);
        break;
      } catch (const InputError&) {
        if (index + 1 == count) throw;
      }
  }
}

}  // namespace warpsight::gui
