#pragma once

#include <QDir>
#include <QJsonObject>

#include "gui/model/recipe.h"

namespace warpsight::gui {

/// What `warpsight build` last wrote in a folder, and from what.
class BuildRecord {
 public:
  explicit BuildRecord(const QDir& folder);

  /// Whether the output was made from inputs with this stamp, and has not been touched since.
  bool is_current(const QString& output, const QString& stamp) const;
  void note(const QString& output, const QString& stamp, const QByteArray& bytes);
  /// Writes nothing unless something was noted.
  void save() const;

 private:
  QDir folder_;
  QJsonObject entries_;
  bool changed_ = false;
};

/// Changes whenever the recipe, its bases, its logs or this program do. It is empty if a log is on another machine,
/// where a change cannot be seen.
QString stamp_of_inputs(const std::string& path, const RecipeFile& file);

/// Empty if it cannot be read.
QByteArray bytes_of_file(const QString& path);

}  // namespace warpsight::gui
