#pragma once

#include <QStringList>
#include <functional>
#include <map>

#include "gui/model/recipe.h"

namespace warpsight::gui {

/// Every setting of the log at this path.
using SettingsOfLog = std::function<std::map<QString, QString>(const std::string& path)>;

/// Gives the recipe the logs of its sweeps, as far as its selection chooses them, with their labels and roles. Logs
/// that are all labelled "GROUP / SERIES" count as a sweep, and any others stay as they are. Tracks get only the first
/// seed's runs. Throws InputError if a name or a filter matches nothing.
Recipe choose_runs(Recipe recipe, const SettingsOfLog& settings);

/// Throws InputError if one of these is of no name that the recipe's sweeps, or those of its panels, have.
void require_known_renames(const Recipe& recipe);

/// Those of `configs` that `wanted` stands for: the one of that name, or else all that have it as a part or match its
/// wildcards. Throws InputError, which calls them `noun`, if there is none.
QStringList matching_names(const QStringList& configs, const QString& wanted, const QString& noun);

/// Throws InputError, with the nearest of `names` or a list of them.
[[noreturn]] void refuse_name(const QString& wanted, const QStringList& names, const QString& noun);

/// Whether two values of a setting are the same, as "25MiB" and "26214400" are.
bool same_setting_value(const QString& a, const QString& b);

}  // namespace warpsight::gui
