#include "engine/exec/run/speculator.h"

#include "engine/exec/run/untimed.h"
#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

// Work is counted in instructions, and a line of a draft counts as several, which bounds the memory of a batch too.
constexpr u64 work_of_line = 16;
/// A thread's drafts then fit in its cache.
constexpr u64 usual_task_work = 1 << 14;
/// Less is done before another thread could begin.
constexpr u64 least_task_work = 1 << 10, least_batch_work = 1 << 12;
constexpr u64 most_tasks_per_thread = 8, most_work_per_thread = 1 << 22;
constexpr u64 longest_pause = 1 << 16;

}  // namespace

Speculator::Speculator(DeviceState& device)
    : device_(device), workers_(device.options.threads), crew_(device.options.threads) {}

void Speculator::Batch::invalidate_from(unsigned task) {
  for (unsigned known = valid; task < known && !valid.compare_exchange_weak(known, task);) {
  }
}

/// Until a batch has gone well, each thread gets one task, so that little is lost if this one does not.
void Speculator::plan(Batch& batch, u64 clusters_left) const {
  const u64 work = batch.habits.cluster_work, threads = crew_.size();
  u64 tasks = threads;
  batch.task_clusters = 1;
  if (work != 0) {
    if (batch.habits.is_trusted) tasks *= std::clamp<u64>(most_work_per_thread / work, 1, most_tasks_per_thread);
    batch.task_clusters =
        std::max(std::min(usual_task_work / work, ceil_div(clusters_left, tasks)), ceil_div(least_task_work, work));
  }
  batch.valid = batch.tasks = static_cast<unsigned>(std::min(tasks, ceil_div(clusters_left, batch.task_clusters)));
}

Context& Speculator::join(Worker& worker, const Batch& batch) {
  if (!worker.context) {
    worker.context = std::make_unique<Context>(device_, device_.options.sm_count, true);
    worker.context->asked_for_edge = true;  // No edge must hear of it.
  }
  if (std::exchange(worker.batch, batches_) != batches_) {
    worker.tasks_used = 0;
    worker.extents.reset(batch.habits.exact.size());
    worker.context->warn_like(device_.untimed_context());
    worker.context->forget_bounds();
  }
  return *worker.context;
}

void Speculator::run_task(Batch& batch, Worker& worker, unsigned index) {
  if (index >= batch.valid) return;
  RunningLaunch& launch = batch.launch;
  Context& context = join(worker, batch);
  if (worker.tasks_used == worker.tasks.size()) worker.tasks.push_back(std::make_unique<Task>(device_.memory));
  Task& task = *(tasks_[index] = worker.tasks[worker.tasks_used++].get());
  task.index = index;
  const u64 blocks = batch.task_clusters * launch.shape().cluster.volume();
  RunningLaunch::Untimed state{.next_block = launch.untimed.next_block + index * blocks};
  task.end_block = std::min(state.next_block + blocks, launch.shape().grid.volume());
  task.draft.begin(batch.habits.exact, worker.extents);
  if (batch.tracking != nullptr) task.trail.begin(launch, *batch.tracking, true);
  context.watch(&task.draft, batch.tracking != nullptr ? &task.trail : nullptr, true);
  UntimedRun run{context, launch, state, task.end_block};
  Cycle cycles = 0;
  bool whole = false;
  try {
    while (!run.finished() && !state.waits && index < batch.valid.load(std::memory_order_relaxed)) run.round(cycles);
    whole = run.finished() && !state.waits && context.warnings.empty();
  } catch (const WarpFaulted&) {
    context.fault.reset();  // If it is real, it comes again when the block's turn does.
  }
  task.reports = std::exchange(context.reports, {});
  if (!whole) {
    context.warnings.clear();
    context.warn_like(device_.untimed_context());
    run.drop_blocks();
    return batch.invalidate_from(index);
  }
  task.instructions = state.instructions;
  task.cycles = cycles;
  task.draft.seal_spans();
  if (batch.tracking != nullptr) task.trail.seal();
}

bool Speculator::find_loose_errors(Batch& batch) {
  all_extents_.reset(batch.habits.exact.size());
  for (const Worker& worker : workers_) {
    if (worker.batch == batches_) all_extents_.absorb(worker.extents);
  }
  return all_extents_.tighten(batch.habits.exact);
}

void Speculator::find_overlaps(Batch& batch, Worker& worker, unsigned shard) const {
  if (batch.overlaps) return;
  worker.spans.clear();
  for (unsigned task = 0; task < batch.valid; ++task)
    tasks_[task]->draft.spans().each(shard, [&](const Draft::Span& span) { worker.spans.push_back(span); });
  std::ranges::sort(worker.spans, {}, &Draft::Span::begin);
  // One task's spans never overlap.
  Address used_until = 0, written_until = 0;
  for (const Draft::Span& span : worker.spans) {
    if (span.begin < (span.is_written ? used_until : written_until)) {
      batch.overlaps = true;
      return;
    }
    used_until = std::max(used_until, span.end);
    if (span.is_written) written_until = span.end;
  }
}

/// Commits the tasks of one worker that nobody has taken yet: this thread's, if it can.
void Speculator::commit_own_stores(unsigned thread, unsigned count) {
  for (std::size_t tried = 0; tried < workers_.size(); ++tried) {
    Worker& worker = workers_[(thread + tried) % workers_.size()];
    if (worker.committed_batch.exchange(batches_) == batches_) continue;
    for (std::size_t own = 0; worker.batch == batches_ && own < worker.tasks_used; ++own) {
      if (worker.tasks[own]->index < count) worker.tasks[own]->draft.commit_stores();
    }
    return;
  }
}

void Speculator::find_conflicts(Batch& batch, Worker& worker, unsigned shard) const {
  worker.index.clear();
  worker.written.clear();
  for (unsigned task = 0; task < batch.valid; ++task) {
    tasks_[task]->draft.lines().each(shard, [&](const Draft::Line& line) {
      const u32 index = worker.index.add(line.number);
      if (index == worker.written.size()) worker.written.push_back(0);
      if ((line.read & worker.written[index]) != 0) batch.invalidate_from(task);
      worker.written[index] |= line.written;
    });
  }
}

void Speculator::commit(Batch& batch, unsigned count, Cycle& now) {
  const std::span tasks{tasks_.data(), count};
  const bool tracks = batch.tracking != nullptr;
  if (tracks || batch.overlaps || std::ranges::any_of(tasks, [](Task* task) { return task->draft.has_deferred(); })) {
    crew_.run(Footprint::shards, [&](unsigned /*thread*/, unsigned shard) {
      for (const Task* task : tasks) {
        if (tracks) task->trail.commit_touches(shard);  // First, as it may save what the stores replace.
        if (batch.overlaps) task->draft.commit_stores(shard);
        task->draft.commit_deferred(shard);
      }
    });
  }
  if (!batch.overlaps)
    crew_.run(crew_.size(), [&](unsigned thread, unsigned /*job*/) { commit_own_stores(thread, count); });
  RunningLaunch::Untimed& state = batch.launch.untimed;
  u64 work = 0;
  for (Task* task : tasks) {
    if (tracks) task->trail.commit_counts();
    device_.untimed_context().reports.absorb(task->reports);
    state.instructions += task->instructions;
    now += task->cycles;
    work += task->instructions + work_of_line * (task->draft.size() + (tracks ? task->trail.size() : 0));
  }
  const u64 blocks = tasks.back()->end_block - std::exchange(state.next_block, tasks.back()->end_block);
  batch.habits.cluster_work = ceil_div(work * batch.launch.shape().cluster.volume(), blocks);
}

bool Speculator::advance(RunningLaunch& launch, const Machine::Allowance& allowed, Cycle& now, Tracking* tracking) {
  if (crew_.size() == 1 || launch.code().reads_clock || device_.options.is_watched_as_a_whole()) return false;
  Habits& habits = habits_[&launch.code()];
  if (habits.pause != 0) {
    --habits.pause;
    return false;
  }
  const RunningLaunch::Untimed& state = launch.untimed;
  const u64 size = launch.shape().cluster.volume(), left = (launch.shape().grid.volume() - state.next_block) / size;
  if (state.next_block != 0)
    habits.cluster_work = std::max(habits.cluster_work, state.instructions / (state.next_block / size));
  if (left < 2 || (habits.cluster_work != 0 && left < least_batch_work / habits.cluster_work)) return false;

  habits.exact.resize(launch.code().instructions.size());
  Batch batch{launch, tracking, habits};
  do {
    plan(batch, left);
    tasks_.resize(batch.tasks);
    ++batches_;
    crew_.run(batch.tasks, [&](unsigned thread, unsigned task) { run_task(batch, workers_[thread], task); });
  } while (find_loose_errors(batch));
  const auto by_shard = [&](auto step) {
    crew_.run(Footprint::shards,
              [&](unsigned thread, unsigned shard) { (this->*step)(batch, workers_[thread], shard); });
  };
  if (batch.valid > 1) by_shard(&Speculator::find_overlaps);
  if (batch.overlaps) {
    const std::span whole{tasks_.data(), batch.valid};
    crew_.run(batch.valid, [&](unsigned /*thread*/, unsigned task) { tasks_[task]->draft.seal_lines(); });
    if (std::ranges::any_of(whole, [](Task* task) { return task->draft.has_exact_reads(); }))
      by_shard(&Speculator::find_conflicts);
  }

  // The caller's rounds must be the ones to reach a limit.
  unsigned count = 0;
  for (u64 instructions = 0, cycle = now; count < batch.valid; ++count) {
    instructions += tasks_[count]->instructions;
    cycle += tasks_[count]->cycles;
    if (instructions >= allowed.instructions || cycle >= allowed.until) break;
  }
  if (count != 0) commit(batch, count, now);

  habits.is_trusted = count == batch.tasks;
  if (habits.is_trusted || count > 2 * ceil_div(batch.tasks, crew_.size())) {
    habits.last_pause = 0;
  } else {
    habits.pause = habits.last_pause = std::min(4 * std::max(habits.last_pause, batch.task_clusters), longest_pause);
  }
  return count != 0;
}

}  // namespace warpsight::exec
