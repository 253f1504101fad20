#include "gui/model/choose_runs.h"

#include <QDir>
#include <QHash>
#include <QRegularExpression>
#include <QSet>
#include <algorithm>

#include "gui/model/format.h"
#include "gui/model/sweep.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::gui {
namespace {

constexpr qsizetype distinct_colours = 7;

struct Candidate : RunRole {
  std::string log;
  QString seed;
  bool sweeps_baseline = false;
};

using Candidates = std::vector<Candidate>;

/// A configuration's name and a value may have commas of their own.
std::vector<LabelPart> parts_of(const QString& label) {
  static const QRegularExpression before_key{R"(, (?=[\w.]+=))"}, setting{R"(\A([\w.]+)=(.*)\z)"};
  std::vector<LabelPart> parts;
  for (const QString& text : label.split(before_key)) {
    const QRegularExpressionMatch match = setting.match(text);
    parts.push_back(match.hasMatch() ? LabelPart{match.captured(1), match.captured(2)} : LabelPart{"config", text});
  }
  return parts;
}

QString joined(const std::vector<LabelPart>& parts, QString (LabelPart::*text)() const) {
  QStringList texts;
  for (const LabelPart& part : parts) texts << (part.*text)();
  return texts.isEmpty() ? "default" : texts.join(", ");
}

Candidate candidate_of(const SweepRun& run, const QString& place) {
  Candidate made{{.benchmark = run.benchmark, .config = run.machine, .suite = run.suite, .place = place}};
  made.parts = parts_of(run.machine);
  made.log = run.log.toStdString();
  made.sweeps_baseline = run.baseline;
  return made;
}

/// None unless its logs are sweeps, or are labelled like one.
Candidates candidates_of(const Recipe& recipe) {
  Candidates all;
  const auto is_folder = [](const std::string& path) { return is_sweep(text_of(path)); };
  if (std::ranges::any_of(recipe.logs, is_folder)) {
    for (const std::string& path : recipe.logs) {
      if (!is_folder(path)) throw InputError(Location{path}, "this is no sweep's folder, so it cannot go with one");
      const QDir folder{QFileInfo{text_of(path)}.absoluteFilePath()};
      for (const SweepRun& run : read_sweep(text_of(path))) {
        const QString within = folder.relativeFilePath(QFileInfo{run.log}.absoluteFilePath());
        all.push_back(candidate_of(run, QDir{folder.canonicalPath()}.dirName() + '/' + within));
      }
    }
    return all;
  }
  for (std::size_t index = 0; index < recipe.logs.size(); ++index) {
    const QString label = index < recipe.labels.size() ? text_of(recipe.labels[index]) : "";
    const QString group = index < recipe.groups.size() ? text_of(recipe.groups[index]) : "";
    const qsizetype split = label.startsWith(group + " / ") ? group.size() : label.indexOf(" / ");
    if (split < 0 || split + 3 == label.size()) return {};
    all.push_back(candidate_of({label.left(split), label.mid(split + 3), text_of(recipe.logs[index])}, {}));
  }
  return all;
}

/// In the order of their first use.
QStringList distinct(const Candidates& runs, QString RunRole::*field) {
  QStringList names;
  for (const Candidate& run : runs) names << run.*field;
  names.removeDuplicates();
  return names;
}

QHash<QString, qsizetype> places_in(const QStringList& names) {
  QHash<QString, qsizetype> places;
  for (const QString& name : names) places.insert(name, places.size());
  return places;
}

bool has_part(const QString& config, const LabelPart& wanted) {
  return std::ranges::any_of(parts_of(config), [&](const LabelPart& part) {
    return part.key == wanted.key &&
           (part.key == "config" ? part.value == wanted.value : same_setting_value(part.value, wanted.value));
  });
}

QStringList matches_among(const QStringList& names, const QString& wanted) {
  if (names.contains(wanted)) return {wanted};
  const QRegularExpression pattern{
      QRegularExpression::anchoredPattern(QRegularExpression::escape(wanted).replace("\\*", ".*").replace("\\?", "."))};
  const std::vector<LabelPart> parts = parts_of(wanted);
  QStringList found;
  for (const QString& name : names) {
    const auto is_in = [&](const LabelPart& part) { return has_part(name, part); };
    if (pattern.match(name).hasMatch() || std::ranges::all_of(parts, is_in)) found << name;
  }
  return found;
}

/// "a,b" stands for both, unless something is called that.
QStringList each_name(const std::vector<std::string>& wanted, const QStringList& names) {
  QStringList all;
  for (const std::string& text : wanted) {
    if (!matches_among(names, text_of(text)).isEmpty()) {
      all << text_of(text);
      continue;
    }
    for (const QString& name : text_of(text).split(',')) all << name.trimmed();
  }
  return all;
}

QStringList renameable_names(const Candidates& runs) {
  QStringList names = distinct(runs, &RunRole::benchmark) + distinct(runs, &RunRole::suite);
  for (Candidate run : runs) {
    for (const LabelPart& part : run.parts) names << part.text() << part.key;
    std::erase_if(run.parts, [](const LabelPart& part) { return part.key == "seed"; });
    names << joined(run.parts, &LabelPart::text);
  }
  names.removeAll("");
  names.removeDuplicates();
  return names;
}

/// A command line's OLD=NEW is split at its last "=", but either may have more.
std::optional<std::pair<QString, QString>> known_rename(const std::pair<std::string, std::string>& given,
                                                        const QStringList& names) {
  const QString whole = text_of(given.first + '=' + given.second);
  for (qsizetype split = text_of(given.first).size(); split > 0; split = whole.lastIndexOf('=', split - 1)) {
    if (names.contains(whole.left(split))) return std::pair{whole.left(split), whole.mid(split + 1)};
  }
  return {};
}

class RunChooser {
 public:
  RunChooser(const Recipe& recipe, Candidates runs, const SettingsOfLog& settings)
      : recipe_(recipe), selection_(recipe.selection), settings_(settings), runs_(std::move(runs)) {
    const QStringList names = renameable_names(runs_);
    for (const Renames* list : {&selection_.common_renames, &selection_.renames}) {
      for (const auto& given : *list) {
        if (const auto rename = known_rename(given, names)) renames_[rename->first] = rename->second;
      }
    }
  }

  Candidates choose() && {
    merge_seeds();
    const QStringList all_benchmarks = distinct(runs_, &RunRole::benchmark), all_configs = configs_of(runs_);
    const auto marked = std::ranges::find_if(runs_, &Candidate::sweeps_baseline);
    const std::vector<LabelPart> sweeps_baseline = marked != runs_.end() ? marked->parts : std::vector<LabelPart>{};
    assign_suites();
    const QStringList benchmarks = chosen_benchmarks();
    const QHash<QString, qsizetype> benchmark_places = places_in(benchmarks);
    std::erase_if(runs_, [&](const Candidate& run) { return !benchmark_places.contains(run.benchmark); });
    for (const NamedList& filter : selection_.where) apply(filter);

    const QStringList configs = chosen_configs();
    const QHash<QString, qsizetype> config_places = places_in(configs);
    const QHash<QString, QString> baselines = baselines_of(configs, sweeps_baseline);
    const QSet<QString> needed{baselines.begin(), baselines.end()};
    std::erase_if(runs_, [&](const Candidate& run) {
      return !config_places.contains(run.config) && !(is_chart() && needed.contains(run.config));
    });
    const auto order = [&](const Candidate& run) {
      return std::pair{benchmark_places[run.benchmark], config_places.value(run.config, -1)};
    };
    std::ranges::stable_sort(runs_, {}, order);

    const auto colours = [](const QStringList& all, const QStringList& chosen) {
      return places_in(all.size() <= distinct_colours ? all : chosen);
    };
    const auto group_colours = colours(all_benchmarks, benchmarks), series_colours = colours(all_configs, configs);
    for (Candidate& run : runs_) {
      run.shown = config_places.contains(run.config);
      run.baseline = baselines.value(run.config, run.config);
      run.group_colour = std::size_t(group_colours[run.benchmark]);
      run.series_colour = std::size_t(series_colours.value(run.config));
      give_names(run);
    }
    if (!is_chart()) keep_first_seed();
    return std::move(runs_);
  }

 private:
  bool is_chart() const { return recipe_.chart || !recipe_.numbers.empty(); }
  static QStringList configs_of(const Candidates& runs) { return distinct(runs, &RunRole::config); }

  void merge_seeds() {
    const bool is_axis = recipe_.chart && (recipe_.chart->against == "seed" || recipe_.chart->against_up == "seed");
    for (Candidate& run : runs_) {
      const auto seed = std::ranges::find(run.parts, QString{"seed"}, &LabelPart::key);
      if (seed == run.parts.end() || is_axis) continue;
      run.seed = seed->value;
      run.parts.erase(seed);
      run.config = joined(run.parts, &LabelPart::text);
    }
  }

  /// Each track would be drawn again for every seed.
  void keep_first_seed() {
    const bool is_chosen = std::ranges::count(selection_.where, "seed", &NamedList::name) > 0;
    QSet<QString> seen;
    std::erase_if(runs_, [&](const Candidate& run) {
      const qsizetype before = seen.size();
      seen << run.benchmark + '\n' + run.config;
      return !is_chosen && !run.seed.isEmpty() && seen.size() == before;
    });
    if (!std::ranges::all_of(runs_, [&](const Candidate& run) { return run.seed == runs_[0].seed; })) {
      for (Candidate& run : runs_) run.series += run.seed.isEmpty() ? "" : ", seed=" + run.seed;
    }
  }

  void assign_suites() {
    if (selection_.suites.empty()) return;
    const QStringList benchmarks = distinct(runs_, &RunRole::benchmark);
    QHash<QString, QString> suites;
    for (const NamedList& suite : selection_.suites) {
      for (const QString& wanted : each_name(suite.members, benchmarks)) {
        for (const QString& name : matching_names(benchmarks, wanted, "benchmark")) {
          if (suites.value(name, text_of(suite.name)) != text_of(suite.name))
            throw InputError(name.toStdString() + " is in two suites: " + suites[name].toStdString() + " and " +
                             suite.name);
          suites[name] = text_of(suite.name);
          suite_order_ << name;
        }
      }
    }
    for (Candidate& run : runs_) run.suite = suites.value(run.benchmark);
  }

  /// Those of one suite stand together, and those of none come last.
  QStringList chosen_benchmarks() const {
    QStringList all = suite_order_ + distinct(runs_, &RunRole::benchmark), suites = distinct(runs_, &RunRole::suite);
    all.removeDuplicates();
    suites.removeAll("");
    QHash<QString, QString> suite_of;
    for (const Candidate& run : runs_) suite_of[run.benchmark] = run.suite;
    QStringList chosen = selection_.benchmarks.empty() ? all : QStringList{};
    for (const QString& wanted : each_name(selection_.benchmarks, all + suites)) {
      if (all.contains(wanted) || !suites.contains(wanted)) {
        if (matches_among(all, wanted).isEmpty()) refuse_name(wanted, all + suites, "benchmark");
        chosen << matches_among(all, wanted);
        continue;
      }
      std::ranges::copy_if(all, std::back_inserter(chosen), [&](auto& name) { return suite_of[name] == wanted; });
    }
    chosen.removeDuplicates();
    suites.clear();
    for (const QString& name : chosen) suites << suite_of[name];
    suites.removeAll("");
    suites.removeDuplicates();
    const QHash<QString, qsizetype> places = places_in(suites);
    std::ranges::stable_sort(chosen, {},
                             [&](const QString& name) { return places.value(suite_of[name], places.size()); });
    return chosen;
  }

  std::optional<QString> value_of(const Candidate& run, const QString& key, QStringList& keys) const {
    if (key == "seed" && !run.seed.isEmpty()) return run.seed;
    if (const auto part = std::ranges::find(run.parts, key, &LabelPart::key); part != run.parts.end())
      return part->value;
    const std::map<QString, QString> settings = settings_(run.log);
    if (const auto found = settings.find(key); found != settings.end()) return found->second;
    if (keys.isEmpty()) std::ranges::transform(settings, std::back_inserter(keys), [](auto& it) { return it.first; });
    return {};
  }

  void apply(const NamedList& filter) {
    const QString key = text_of(filter.name);
    QStringList keys, values, wanted;
    std::vector<std::optional<QString>> own;
    for (const Candidate& run : runs_) {
      if (own.emplace_back(value_of(run, key, keys))) values << *own.back();
    }
    if (values.isEmpty()) refuse_name(key, keys, "setting");
    values.removeDuplicates();
    for (const std::string& member : filter.members) {
      const auto is_known = [&](const QString& text) {
        return std::ranges::any_of(values, [&](const QString& value) { return same_setting_value(value, text); });
      };
      for (const QString& text :
           is_known(text_of(member)) ? QStringList{text_of(member)} : text_of(member).split(',')) {
        if (!is_known(text))
          throw InputError(("no run has " + key + '=' + text + "; it is one of: " + values.join("; ")).toStdString());
        wanted << text;
      }
    }
    Candidates kept;
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      const auto is_own = [&](const QString& text) { return own[index] && same_setting_value(*own[index], text); };
      if (std::ranges::any_of(wanted, is_own)) kept.push_back(std::move(runs_[index]));
    }
    runs_ = std::move(kept);
    if (wanted.size() == 1) fixed_keys_ << key;
  }

  QStringList chosen_configs() const {
    const QStringList all = configs_of(runs_);
    QStringList chosen;
    for (const QString& wanted : each_name(selection_.configs, all))
      chosen << matching_names(all, wanted, "configuration");
    if (chosen.isEmpty() && !selection_.baseline.empty()) {
      const QStringList baselines = matching_names(all, text_of(selection_.baseline), "configuration");
      if (baselines.size() == 1) chosen = baselines + all;
    }
    chosen.removeDuplicates();
    return chosen.isEmpty() ? all : chosen;
  }

  /// If a filter has taken away the sweep's own, it is what remains that is most like that.
  QString usual_baseline(const QStringList& chosen, const std::vector<LabelPart>& sweeps) const {
    if (sweeps.empty()) return chosen[0];
    const QStringList all = configs_of(runs_);
    return *std::ranges::max_element(all, {}, [&](const QString& config) {
      return std::ranges::count_if(sweeps, [&](const LabelPart& part) { return has_part(config, part); });
    });
  }

  /// A baseline that stands for several configurations gives each run the one that has the run's other settings.
  QHash<QString, QString> baselines_of(const QStringList& chosen, const std::vector<LabelPart>& sweeps) const {
    const QString wanted = text_of(selection_.baseline);
    const QStringList named = wanted.isEmpty() ? QStringList{usual_baseline(chosen, sweeps)}
                                               : matching_names(configs_of(runs_), wanted, "configuration");
    QHash<QString, QString> baselines;
    for (const QString& config : chosen) {
      const auto found = std::ranges::find_if(named, [&](const QString& baseline) {
        const auto agrees = [&](const LabelPart& part) { return has_part(wanted, part) || has_part(config, part); };
        return named.size() == 1 || std::ranges::all_of(parts_of(baseline), agrees);
      });
      if (found == named.end())
        throw InputError(("the baseline \"" + wanted + "\" stands for several configurations, and none has the other " +
                          "settings of \"" + config + '"')
                             .toStdString());
      baselines[config] = *found;
    }
    return baselines;
  }

  void give_names(Candidate& run) const {
    run.group = renames_.value(run.benchmark, run.benchmark);
    run.suite = renames_.value(run.suite, run.suite);
    std::vector<LabelPart> shown;
    for (LabelPart& part : run.parts) {
      part.renamed = renames_.value(part.text());
      if (part.key != "config") part.key_name = renames_.value(part.key);
      if (!fixed_keys_.contains(part.key)) shown.push_back(part);
    }
    run.series = renames_.value(run.config, joined(shown.empty() ? run.parts : shown, &LabelPart::shown));
  }

  const Recipe& recipe_;
  const Selection& selection_;
  const SettingsOfLog& settings_;
  Candidates runs_;
  QHash<QString, QString> renames_;
  QStringList suite_order_;
  QStringList fixed_keys_;  ///< All that are left have one value of these, so their names need not say it.
};

}  // namespace

void refuse_name(const QString& wanted, const QStringList& names, const QString& noun) {
  constexpr qsizetype most_listed = 12;
  std::vector<std::string> known;
  for (const QString& name : names) known.push_back(name.toStdString());
  const std::string hint = did_you_mean(wanted.toStdString(), known);
  const QString listed = names.mid(0, most_listed).join("; ") + (names.size() > most_listed ? "; ..." : "");
  throw InputError("there is no " + noun.toStdString() + " \"" + wanted.toStdString() + '"' +
                   (hint.empty() ? "; choose from: " + listed.toStdString() : hint));
}

bool same_setting_value(const QString& a, const QString& b) {
  bool a_is_number = false, b_is_number = false;
  const double first = a.toDouble(&a_is_number), second = b.toDouble(&b_is_number);
  if (a_is_number && b_is_number) return first == second;
  const std::optional<std::uint64_t> size = parse_size(a.trimmed().toStdString());
  if (size && size == parse_size(b.trimmed().toStdString())) return true;
  return a.trimmed().compare(b.trimmed(), Qt::CaseInsensitive) == 0;
}

QStringList matching_names(const QStringList& configs, const QString& wanted, const QString& noun) {
  const QStringList found = matches_among(configs, wanted);
  if (found.isEmpty()) refuse_name(wanted, configs, noun);
  return found;
}

void require_known_renames(const Recipe& recipe) {
  const auto check = [](const Selection& selection, const QStringList& names) {
    for (const auto& given : selection.renames) {
      if (names.isEmpty()) throw InputError("only a sweep's names can be changed; give logs their names with labels");
      if (!known_rename(given, names)) refuse_name(text_of(given.first), names, "name");
    }
  };
  const auto has_some = [](const Recipe& part) { return !part.selection.renames.empty(); };
  if (!has_some(recipe) && std::ranges::none_of(recipe.panels, has_some)) return;
  const QStringList common = renameable_names(candidates_of(recipe));
  QStringList all = common;
  for (const Recipe& panel : recipe.panels) {
    const QStringList own = panel.logs.empty() ? common : renameable_names(candidates_of(panel));
    check(panel.selection, own);
    all << own;
  }
  check(recipe.selection, all);
}

Recipe choose_runs(Recipe recipe, const SettingsOfLog& settings) {
  if (recipe.logs.empty()) throw InputError("name a log to plot");
  Candidates runs = candidates_of(recipe);
  if (!recipe.labels.empty() && is_sweep(text_of(recipe.logs[0]))) {
    // They take the place of the sweep's own.
    recipe.logs.clear();
    for (const Candidate& run : runs) recipe.logs.push_back(run.log);
    runs = candidates_of(recipe);
  }
  if (runs.empty()) {
    if (recipe.selection ==
        Selection{.renames = recipe.selection.renames, .common_renames = recipe.selection.common_renames})
      return recipe;
    throw InputError("benchmarks and configurations are chosen from a sweep, or from logs labelled \"GROUP / SERIES\"");
  }
  runs = RunChooser{recipe, std::move(runs), settings}.choose();
  const bool one_benchmark = distinct(runs, &RunRole::benchmark).size() == 1 && !recipe.selection.benchmarks.empty();
  recipe.logs = recipe.labels = recipe.groups = {};
  for (const Candidate& run : runs) {
    recipe.logs.push_back(run.log);
    recipe.labels.push_back(
        (one_benchmark && !recipe.chart ? run.series : run.group + " / " + run.series).toStdString());
    recipe.roles.push_back(run);
  }
  return recipe;
}

}  // namespace warpsight::gui
