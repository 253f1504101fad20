#include "gui/figure/data/grid.h"

#include <algorithm>

namespace warpsight::gui {
namespace {

GridEntry entry_of(const ChartRun& run) {
  const QString mark = text_of(run.extent.mark);
  if (run.work.known() == 0) return {run.label, &run, nullptr, mark.isEmpty() ? "no kernel" : mark};
  return {run.label, &run, &run.work, mark};
}

const GridEntry* fullest(const std::vector<const GridEntry*>& entries) {
  const auto rank = [](const GridEntry* entry) {
    return entry->run->extent.whole ? 2 : entry->run->extent.torn ? 0 : 1;
  };
  return entries.empty() ? nullptr : *std::ranges::max_element(entries, {}, rank);
}

void require_same_work(GridEntry& entry, const GridEntry* reference) {
  if (reference == nullptr || entry.work == nullptr || entry.run->extent.same_work(reference->run->extent)) return;
  entry.work = nullptr;
  if (entry.mark.isEmpty()) entry.mark = "no baseline";
}

/// For a grid of whole runs.
void keep_equal_work(Grid& grid, Equality equality) {
  for (Grid::Row& row : grid.rows) {
    row.cells.resize(grid.columns.size());
    if (equality == Equality::Any) continue;
    const auto fullest_of = [&](std::size_t first, std::size_t last) {
      std::vector<const GridEntry*> entries;
      for (std::size_t column = first; column < last; ++column) {
        for (const GridEntry& entry : row.cells[column]) entries.push_back(&entry);
      }
      return fullest(entries);
    };
    const GridEntry* of_row = fullest_of(0, row.cells.size());
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const std::size_t baseline = grid.columns[column].baseline;
      const GridEntry* reference = equality == Equality::WithBaseline ? fullest_of(baseline, baseline + 1) : of_row;
      for (GridEntry& entry : row.cells[column]) require_same_work(entry, reference);
    }
  }
}

Grid::Cell& cell_at(Grid& grid, std::size_t row, std::size_t column) {
  std::vector<Grid::Cell>& cells = grid.rows[row].cells;
  cells.resize(std::max(cells.size(), column + 1));
  return cells[column];
}

bool has_seed(const Grid::Cell& cell, const ChartRun& run) {
  return std::ranges::any_of(cell, [&](const GridEntry& entry) { return entry.run->seed() == run.seed(); });
}

Grid grid_by_labels(const ChartRuns& runs, Equality equality) {
  Grid grid;
  std::map<QString, std::size_t> rows, columns;
  std::map<QString, QString> shown_as;
  const auto claim = [&](const char* kind, const QString& shown, const QString& own) {
    if (const QString& other = shown_as.try_emplace(kind + shown, own).first->second; other != own)
      throw InputError(("\"" + other + "\" and \"" + own + "\" would both be called \"" + shown + '"').toStdString());
  };
  for (const ChartRun& run : runs.all) {
    const RunRole& role = run.role;
    const std::size_t row = rows.try_emplace(role.benchmark, rows.size()).first->second;
    const std::size_t column = columns.try_emplace(role.config, columns.size()).first->second;
    if (row == grid.rows.size()) grid.rows.push_back({role.group, role.suite, role.group_colour, {}, role.benchmark});
    if (column == grid.columns.size()) grid.columns.push_back({role.series, role.series_colour, &run, 0, role.shown});
    claim("row", role.group, role.benchmark);
    claim("column", role.series, role.config);
    Grid::Cell& cell = cell_at(grid, row, column);
    if (has_seed(cell, run))
      throw InputError(Location{run.path}, "this is a second run of \"" + run.label.toStdString() + "\" with one seed");
    cell.push_back(entry_of(run));
  }
  for (Grid::Column& column : grid.columns) column.baseline = columns[column.run->role.baseline];
  keep_equal_work(grid, equality);
  return grid;
}

/// The nth runs of the programs make the nth column. It has no rows unless several programs each ran as often.
Grid grid_by_program(const ChartRuns& runs, Equality equality) {
  Grid grid;
  std::map<QString, std::size_t> rows;
  for (const ChartRun& run : runs.all) {
    const std::size_t row = rows.try_emplace(run.role.group, rows.size()).first->second;
    if (row == grid.rows.size()) grid.rows.push_back({run.role.group, {}, row});
    grid.rows[row].cells.push_back({entry_of(run)});
    if (grid.rows[row].cells.size() > grid.columns.size())
      grid.columns.push_back({run.label, grid.columns.size(), &run});
  }
  const auto is_full = [&](const Grid::Row& row) { return row.cells.size() == grid.columns.size(); };
  if (grid.rows.size() < 2 || grid.columns.size() < 2 || !std::ranges::all_of(grid.rows, is_full)) return {};
  keep_equal_work(grid, equality);
  return grid;
}

GridEntry entry_of(const ChartRun& run, const ChartKernel& kernel, Equality equality) {
  GridEntry entry{run.label + " / " + kernel.name, &run, &kernel.work, text_of(kernel.work.mark())};
  if (kernel.shared && kernel.shared->known() > 0) {
    entry.work = &*kernel.shared;
    entry.mark = marked("only the launches that all timed", entry.work->estimated > 0 ? "estimated" : "");
  } else if (kernel.shared && (kernel.work.known() == 0 || equality != Equality::Any)) {
    entry.work = nullptr;
    if (entry.mark.isEmpty()) entry.mark = text_of(run.extent.mark);
  }
  return entry;
}

Grid grid_by_kernel(const ChartRuns& runs, Equality equality) {
  Grid grid;
  const std::vector<ChartKernel>& kernels = runs.all[0].kernels;
  std::vector<std::vector<Grid::Cell>> all(kernels.size(), std::vector<Grid::Cell>(runs.all.size()));
  for (const ChartRun& run : runs.all) {
    const std::size_t column = grid.columns.size();
    grid.columns.push_back({run.label, column, &run});
    const bool cut_short = run.extent.mark.starts_with("cut short");
    if (cut_short) grid.notes.add("Runs cut short", run.label);
    // It may have stopped before it came to a kernel.
    for (std::size_t row = 0; cut_short && row < all.size(); ++row)
      all[row][column] = {{run.label + " / " + kernels[row].name, &run, nullptr, "cut short"}};
    for (const ChartKernel& kernel : run.kernels) {
      if (kernel.partner != log::none) all[kernel.partner][column] = {entry_of(run, kernel, equality)};
    }
  }
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (std::ranges::any_of(all[row], [](const Grid::Cell& cell) { return cell.empty(); })) continue;
    if (std::ranges::all_of(all[row], [](const Grid::Cell& cell) { return cell[0].mark == "untimed"; })) {
      grid.notes.add("Untimed and left out", kernels[row].name);
    } else {
      grid.rows.push_back({kernels[row].name, {}, row, std::move(all[row])});
    }
  }
  return grid;
}

}  // namespace

Grid plain_grid(const ChartRuns& runs, Equality equality) {
  const ChartRun& first = runs.all[0];
  Grid grid{.columns = {{.run = &first}}};
  if (runs.all.size() == 1 && !runs.labelled()) {
    for (const ChartKernel& kernel : first.kernels) {
      if (kernel.work.is_untimed()) grid.notes.add("Untimed and left out", kernel.name);
      if (kernel.work.known() == 0) continue;
      const GridEntry entry{kernel.name, &first, &kernel.work, text_of(kernel.work.mark())};
      grid.rows.push_back({kernel.name, {}, grid.rows.size(), {{entry}}});
    }
    if (!first.work.cut_short && first.extent.mark.starts_with("cut short")) grid.notes.add("The run was cut short");
    return grid;
  }
  std::map<QString, std::size_t> rows;
  for (const ChartRun& run : runs.all) {
    if (!run.role.shown) continue;
    const QString name = runs.labelled() ? run.role.group + " / " + run.role.series : run.label;
    const std::size_t row = runs.labelled() ? rows.try_emplace(name, rows.size()).first->second : grid.rows.size();
    if (row == grid.rows.size()) grid.rows.push_back({name, {}, row});
    cell_at(grid, row, 0).push_back(entry_of(run));
  }
  std::map<QString, std::vector<const GridEntry*>> by_program;
  for (const Grid::Row& row : grid.rows) {
    for (const GridEntry& entry : row.cells[0]) by_program[entry.run->role.group].push_back(&entry);
  }
  for (std::size_t row = 0; equality != Equality::Any && row < grid.rows.size(); ++row) {
    for (GridEntry& entry : grid.rows[row].cells[0])
      require_same_work(entry, fullest(by_program[entry.run->role.group]));
  }
  return grid;
}

Grid grid_of(const ChartRuns& runs, Equality equality) {
  if (runs.labelled()) return grid_by_labels(runs, equality);
  Grid grid = grid_by_program(runs, equality);
  if (grid.rows.empty() && runs.all.size() > 1) grid = grid_by_kernel(runs, equality);
  return grid.rows.empty() ? plain_grid(runs, equality) : grid;
}

Grid grid_by_settings(const ChartRuns& runs, Equality equality) {
  if (runs.labelled()) return grid_by_labels(runs, equality);
  Grid grid;
  std::map<std::map<QString, std::optional<QString>>, std::size_t> columns;
  std::map<QString, std::size_t> rows;
  for (const ChartRun& run : runs.all) {
    auto settings = run.own_settings;
    settings.erase("seed");
    const std::size_t column = columns.try_emplace(settings, columns.size()).first->second;
    if (column == grid.columns.size()) grid.columns.push_back({run.label, column, &run});
    // A program that ran twice on one GPU had other inputs.
    for (int repeat = 1;; ++repeat) {
      const QString name = marked(run.role.group, repeat > 1 ? QString::number(repeat) : "");
      const std::size_t row = rows.try_emplace(name, rows.size()).first->second;
      if (row == grid.rows.size()) grid.rows.push_back({name, {}, row});
      if (has_seed(cell_at(grid, row, column), run)) continue;
      cell_at(grid, row, column).push_back(entry_of(run));
      break;
    }
  }
  keep_equal_work(grid, equality);
  return grid;
}

}  // namespace warpsight::gui
