#pragma once

#include <QString>
#include <string>
#include <vector>

// A recipe may be someone else's. It reads logs outside its folder, or on another machine, only if the user allows
// that, or saved it with those logs.

namespace warpsight::gui {

/// A name for this path that cannot be taken for HOST:PATH.
std::string local_name(const QString& path);

/// Notes in the user's settings which logs out of its reach a recipe was saved with.
void remember_logs(const std::string& recipe, const std::vector<std::string>& logs);
/// Throws InputError. A `folder` that the user named takes the place of the recipe's own.
void require_allowed_logs(const std::string& recipe, const std::vector<std::string>& logs,
                          const std::string& folder = {});

}  // namespace warpsight::gui
