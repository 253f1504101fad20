#include "gui/figure/commands/build_command.h"

#include <cstdio>
#include <set>

#include "gui/figure/commands/build_record.h"
#include "gui/figure/read_figure.h"
#include "gui/figure/tables/figure_tables.h"
#include "gui/model/recipe_places.h"
#include "logformat/analysis/text.h"
#include "support/draft.h"
#include "support/reach.h"

namespace warpsight::gui {
namespace {

constexpr int stale_status = 1, bad_input_status = 2;

void tell(std::FILE* stream, const QString& line) {
  std::fprintf(stream, "%s\n", log::printable(line.toStdString()).c_str());
  std::fflush(stream);
}

/// But for hidden ones, and those among a sweep's results.
QStringList toml_files(const QDir& folder) {
  QStringList files;
  for (const QString& name : folder.entryList({"*.toml"}, QDir::Files, QDir::Name))
    files << QDir::cleanPath(folder.filePath(name));
  for (const QString& name : folder.entryList(QDir::Dirs | QDir::NoDotAndDotDot | QDir::NoSymLinks, QDir::Name)) {
    if (const QDir inner{folder.filePath(name)}; !inner.exists("points.json")) files << toml_files(inner);
  }
  return files;
}

std::string usual_output(const QString& recipe_path, const Recipe& recipe) {
  const QString stem = QFileInfo{recipe_path}.completeBaseName();
  const bool is_text =
      !recipe.numbers.empty() || recipe.macros || (recipe.chart && recipe.chart->kind == ChartSpec::Kind::Settings);
  return ((stem.endsWith(".recipe") ? stem.section('.', 0, -2) : stem) + (is_text ? ".tex" : ".pdf")).toStdString();
}

class FolderBuilder {
 public:
  explicit FolderBuilder(const BuildArguments& given)
      : given_(given),
        folder_(given.folder.empty() ? "." : text_of(given.folder)),
        target_(given.output.empty() ? folder_.path() : text_of(given.output)),
        record_(target_) {
    if (!folder_.exists()) throw InputError(Location{given.folder}, "there is no such folder");
  }

  int build() {
    std::map<QString, RecipeFile> recipes;
    std::set<std::string> bases;
    for (const QString& path : toml_files(folder_)) {
      attempt(path, [&] {
        const std::optional<RecipeFile> file = load_if_recipe(path.toStdString(), folder_.path().toStdString());
        if (file) bases.insert(file->bases.begin(), file->bases.end());
        if (file) recipes[path] = *file;
      });
    }
    // A base may belong to a recipe that did not load.
    std::erase_if(recipes, [&](const auto& entry) {
      const bool may_be_base =
          bases.contains(entry.first.toStdString()) || !entry.first.endsWith(".recipe.toml") || failed_ > 0;
      return !entry.second.recipe.has_content() && may_be_base;
    });
    if (recipes.empty() && failed_ == 0)
      throw InputError(Location{folder_.path().toStdString()},
                       "this folder has no recipes; `warpsight plot --save-recipe` writes one");
    // All are stamped before any log is read, so that one that grows meanwhile is seen to have changed.
    std::vector<Job> jobs;
    for (const auto& entry : recipes) attempt(entry.first, [&] { jobs.push_back(plan(entry.first, entry.second)); });
    for (const Job& job : jobs) attempt(job.path, [&] { carry_out(job); });
    record_.save();
    tell(stdout, QString{"%1 %2, %3 up to date%4"}
                     .arg(made_)
                     .arg(given_.check ? "out of date" : "built")
                     .arg(current_)
                     .arg(failed_ > 0 ? QString{", %1 failed"}.arg(failed_) : ""));
    return failed_ > 0 ? bad_input_status : given_.check && made_ > 0 ? stale_status : 0;
  }

 private:
  struct Job {
    QString path;
    Recipe recipe;
    QString stamp;
    QStringList outputs;
  };

  void attempt(const QString& recipe, const std::function<void()>& action) try {
    action();
  } catch (const InputError& error) {
    const QString cause = error.what();
    tell(stderr, "warpsight: " + (cause.startsWith(recipe + ':') ? cause : recipe + ": " + cause));
    ++failed_;
  }

  QStringList outputs_of(const QString& path, const Recipe& recipe) {
    QStringList outputs;
    for (const std::string& name : recipe.outputs.empty() ? std::vector{usual_output(path, recipe)} : recipe.outputs) {
      const QString within =
          QDir{folder_.absolutePath()}.relativeFilePath(QFileInfo{path}.absoluteDir().filePath(text_of(name)));
      const QString output = QDir::cleanPath(target_.filePath(within));
      if (within.startsWith("../") && !given_.output.empty())
        throw InputError("the output " + name + " lies outside the folder, so it has no place under -o");
      if (target_.exists()) Reach{target_.path().toStdString()}.require(output.toStdString(), {path.toStdString()});
      if (const auto [owner, is_new] = owners_.try_emplace(real_path(output.toStdString()), path); !is_new)
        throw InputError((output + " is also an output of " + owner->second).toStdString());
      figure_format(output.toStdString());
      outputs << output;
    }
    return outputs;
  }

  Job plan(const QString& path, const RecipeFile& file) {
    Recipe recipe = file.recipe;
    if (!recipe.has_content()) throw InputError("this file has no [[track]] and no [chart], [[panel]] or [[number]]");
    if (all_logs(recipe).empty()) throw InputError("this recipe names no logs; give it `logs` under [figure]");
    require_allowed_logs(path.toStdString(), all_logs(recipe), folder_.path().toStdString());
    recipe.greyscale |= given_.greyscale;
    return {path, recipe, stamp_of_inputs(path.toStdString(), file), outputs_of(path, recipe)};
  }

  void carry_out(const Job& job) {
    for (const QString& output : job.outputs) {
      const FigureFormat format = figure_format(output.toStdString());
      const bool is_grey = given_.greyscale && format != FigureFormat::Csv && !is_table(format);
      const QString stamp = job.stamp + (is_grey && !job.stamp.isEmpty() ? " in greyscale" : "");
      if (!given_.force && record_.is_current(output, stamp)) {
        ++current_;
        continue;
      }
      given_.check ? tell(stdout, "out of date: " + output) : make(job.recipe, output, format, stamp);
      ++made_;
    }
  }

  void make(const Recipe& recipe, const QString& output, FigureFormat format, const QString& stamp) {
    const Figure figure = read_figure(recipe, format, logs_);
    QByteArray bytes = render_figure(figure, format);
    if (format == FigureFormat::Csv) bytes += csv_comments(origin_lines(figure.origins)).toUtf8();
    // A file that keeps its time does not set off LaTeX's own tools.
    if (bytes != bytes_of_file(output)) {
      QDir{}.mkpath(QFileInfo{output}.path());
      save_figure(output.toStdString(), format, bytes);
    }
    record_.note(output, stamp, bytes);
    tell(stdout, "built " + output);
    for (const QString& note : figure_notes(figure)) {
      if (told_.insert(note).second) tell(stderr, "warpsight: note: " + output + ": " + note);
    }
  }

  const BuildArguments& given_;
  QDir folder_, target_;
  BuildRecord record_;
  FigureLogs logs_;
  std::map<std::string, QString> owners_;  ///< The recipe of each output.
  std::set<QString> told_;
  int made_ = 0, current_ = 0, failed_ = 0;
};

}  // namespace

int build(const BuildArguments& given) { return FolderBuilder{given}.build(); }

}  // namespace warpsight::gui
