#include "engine/sweep/slurm.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <sstream>

#include "support/draft.h"
#include "support/process.h"
#include "support/text.h"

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

std::string array_script(const Workspace& workspace, std::span<const Point* const> points, const std::string& ticket) {
  std::string text = "#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n";
  for (std::size_t task = 0; task < points.size(); ++task) {
    text += fmt::format("{}) cd {} ;;\n", task, shell_line({workspace.folder_of(*points[task])}));
  }
  return text + fmt::format(R"sh(*) false ;;
esac || exit 1
# The point has been set up again, for another task.
[ "$(cat {ticket_file})" = {ticket} ] || exit 0
# The sweep was stopped before it heard of this task.
[ -e {job} ] || echo "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID" >{job}
rm -f {exit}
log=${{PWD##*/}}.h5
clear_folder() {{
  find . -mindepth 1 -maxdepth 1 ! -name .warpsight ! -name {script} ! -name 'std???.txt' ! -name "$log" \
    ! -name "$log.checkpoint" -exec rm -rf {{}} +
}}
reached() {{ cat "./$log.checkpoint/cycle" 2>/dev/null || echo 0; }}
# A task that was requeued starts its program afresh, and the simulator goes on from the last checkpoint.
[ "${{SLURM_RESTART_COUNT:-0}}" = 0 ] || clear_folder
before=$(reached)
# When the job is cancelled, the run needs a moment to finish its log.
stopped=
trap stopped=yes TERM
sh ./{script}
status=$?
if [ $status = 2 ] && [ -z "$stopped" ] && refusal=$(grep 'the run cannot be resumed' {errors}); then
  rm -rf "./$log.checkpoint"
  clear_folder
  before=never
  sh ./{script}
  status=$?
  echo "warpsight: warning: this point began again: ${{refusal#*unchanged: }}" >>{errors}
fi
echo $status >{exit}
[ $status != 0 ] || rm -rf "./$log.checkpoint"
# A task that has run out of time goes on later, unless that would get it no further.
if [ -n "$stopped" ] && [ $status != 0 ] && [ "$before" != never ] && [ "$(reached)" != "$before" ] &&
  scontrol show job "$SLURM_JOB_ID" | grep -q -e JobState=TIMEOUT -e Reason=TimeLimit; then
  scontrol requeue "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID"
fi
[ ! -e {tidy} ] || sh {tidy}
exit $status
)sh",
                            fmt::arg("ticket_file", Workspace::ticket_file), fmt::arg("ticket", ticket),
                            fmt::arg("job", Workspace::job_file), fmt::arg("exit", Workspace::exit_file),
                            fmt::arg("script", Workspace::script), fmt::arg("tidy", Workspace::tidy_script),
                            fmt::arg("errors", Workspace::errors));
}

std::set<std::string> held_tasks(const std::string& cluster, unsigned user) {
  // Each of these variables would filter or reshape the list.
  Words command{"env", "-u", "SLURM_CLUSTERS"};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text{*variable};
    if (text.starts_with("SQUEUE_")) command.insert(command.end(), {"-u", std::string{text.substr(0, text.find('='))}});
  }
  command.insert(command.end(), {"squeue", "--noheader", "--all", "--array", "--states=all", "--user",
                                 std::to_string(user), "--format=%i %T"});
  if (!cluster.empty()) command.push_back("--clusters=" + cluster);
  const std::set<std::string> over{"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                   "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  std::set<std::string> held;
  std::istringstream lines{output_of(command)};
  for (std::string line; std::getline(lines, line);) {
    std::string id, state;
    std::istringstream{line} >> id >> state;
    if (!over.contains(state)) held.insert(id);
  }
  return held;
}

/// From the line "ID" or "ID;CLUSTER". A site may print more, which is passed on.
SlurmTask array_in(const std::string& answer) {
  SlurmTask array;
  std::istringstream lines{answer};
  for (std::string line; std::getline(lines, line);) {
    const std::string id = line.substr(0, line.find(';'));
    if (!id.empty() && id.find_first_not_of("0123456789") == std::string::npos) {
      array = {id, line.substr(std::min(id.size() + 1, line.size()))};
    } else {
      fmt::print(stderr, "{}\n", line);
    }
  }
  if (array.id.empty()) throw std::runtime_error("sbatch gave no job id");
  return array;
}

/// Each task counts against the limits on submitted jobs, and an array that passes one is refused whole.
bool fewer_may_fit(const std::string& refusal) {
  const std::string text = lowercase(refusal);
  return std::ranges::any_of(Words{"maxsubmit", "grpsubmit", "submit limit", "job array specification"},
                             [&](const std::string& cause) { return text.find(cause) != std::string::npos; });
}

}  // namespace

bool SlurmQueue::holds(const SlurmTask& job) {
  const std::pair key{job.cluster, job.user};
  if (!held_.contains(key)) held_.emplace(key, held_tasks(job.cluster, job.user));
  return held_[key].contains(job.id);
}

Submission submit(Workspace& workspace, const std::vector<const Point*>& points, unsigned at_once,
                  const Words& options) {
  const Path folder = workspace.own_folder() / "slurm";
  std::filesystem::create_directories(folder);
  const std::string ticket =
      fmt::format("{}-{}", getpid(), std::chrono::system_clock::now().time_since_epoch().count());
  Submission done;
  std::size_t set_up = 0;
  for (std::size_t limit = largest_array(); done.points < points.size();) {
    const auto tasks = std::span{points}.subspan(done.points, std::min(limit, points.size() - done.points));
    for (; set_up < done.points + tasks.size(); ++set_up) workspace.set_up(*points[set_up], ticket);
    replace_file(folder / "array.sh", array_script(workspace, tasks, ticket));  // sbatch keeps a copy.

    Words command{"sbatch",
                  "--parsable",
                  "--job-name=warpsight",
                  "--requeue",
                  "--chdir=" + folder.string(),
                  "--output=%A_%a.out",
                  fmt::format("--array=0-{}{}", tasks.size() - 1, at_once == 0 ? "" : fmt::format("%{}", at_once))};
    command.insert(command.end(), options.begin(), options.end());
    command.push_back(folder / "array.sh");
    const Answer answer = answer_of(command);
    if (!answer.succeeded) {
      const std::string refusal{trim(answer.text)};
      if (!fewer_may_fit(refusal)) throw std::runtime_error("sbatch failed: " + refusal);
      if ((limit = tasks.size() / 2) > 0) continue;
      done.refusal = refusal.substr(0, refusal.find('\n'));
      break;
    }
    const SlurmTask array = array_in(answer.text);
    for (std::size_t task = 0; task < tasks.size(); ++task)
      workspace.record_job(*tasks[task], {fmt::format("{}_{}", array.id, task), array.cluster});
    done.arrays.push_back(array.id);
    done.points += tasks.size();
  }
  return done;
}

}  // namespace warpsight::sweep
