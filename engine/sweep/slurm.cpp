#include "engine/sweep/slurm.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <span>
#include <sstream>

#include "engine/sweep/shell.h"

namespace warpsight::sweep {
namespace {

/// Keeps an array's script far below the 4 MiB that Slurm takes.
constexpr std::size_t most_tasks = 1000;

std::size_t largest_array() {
  const std::string settings = output_of({"scontrol", "show", "config"});
  std::size_t limit = most_tasks;
  for (const char* key : {"MaxArraySize", "max_array_tasks"}) {
    const std::size_t equals = settings.find('=', settings.find(key));
    if (equals != std::string::npos)
      limit = std::min<std::size_t>(limit, std::strtoul(&settings[equals + 1], nullptr, 10));
  }
  if (limit == 0) throw std::runtime_error("this site allows no job arrays: its MaxArraySize is 0");
  return limit;
}

std::string array_script(const Workspace& workspace, std::span<const Point* const> points) {
  std::string text = "#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n";
  for (std::size_t task = 0; task < points.size(); ++task) {
    text += fmt::format("{}) cd {} ;;\n", task, shell_line({workspace.folder_of(*points[task])}));
  }
  // When the job is cancelled, the run needs a moment to finish its log.
  return text + fmt::format("esac || exit 1\ntrap : TERM\nsh ./{}\nstatus=$?\necho $status >{}\nexit $status\n",
                            Workspace::script, Workspace::exit_file);
}

}  // namespace

std::set<std::string> queued_jobs() {
  std::istringstream ids{
      output_of({"squeue", "--noheader", "--all", "--array", "--user", std::to_string(getuid()), "--format=%i"})};
  return {std::istream_iterator<std::string>{ids}, {}};
}

Words submit(Workspace& workspace, const std::vector<const Point*>& points, unsigned at_once, const Words& options) {
  const Path folder = workspace.own_folder() / "slurm";
  std::filesystem::create_directories(folder);
  const std::size_t limit = largest_array();
  Words arrays;
  for (std::size_t first = 0; first < points.size(); first += limit) {
    const auto tasks = std::span{points}.subspan(first, std::min(limit, points.size() - first));
    for (const Point* point : tasks) workspace.set_up(*point);
    replace_file(folder / "array.sh", array_script(workspace, tasks));  // sbatch keeps a copy.

    Words command{"sbatch",
                  "--parsable",
                  "--job-name=warpsight",
                  "--chdir=" + folder.string(),
                  "--output=%A_%a.out",
                  fmt::format("--array=0-{}{}", tasks.size() - 1, at_once == 0 ? "" : fmt::format("%{}", at_once))};
    command.insert(command.end(), options.begin(), options.end());
    command.push_back(folder / "array.sh");
    const std::string answer = output_of(command);
    const std::string& id = arrays.emplace_back(answer.substr(0, answer.find_first_not_of("0123456789")));
    if (id.empty()) throw std::runtime_error("sbatch gave no job id, but: " + answer);
    for (std::size_t task = 0; task < tasks.size(); ++task)
      workspace.record_job(*tasks[task], fmt::format("{}_{}", id, task));
  }
  return arrays;
}

}  // namespace warpsight::sweep
