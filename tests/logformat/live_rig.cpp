#include "tests/logformat/live_rig.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>
#include <utility>

#include "logformat/live/steering.h"

namespace warpsight::log {
namespace {

class FakeSimulator final : public SteeredRun {
 public:
  FakeSimulator(const std::string& path, const FakeRun::Options& options)
      : options_(options), steering_(path, small_run(), small_schema(), *this) {
    RunInfo run = small_run();
    run.host.name = options.host;
    writer_.emplace(path, run, small_schema(), WriterOptions{.sample_interval = 10});
    steering_.watch(*writer_);
    if (options.paused) steering_.command("pause");
  }

  void run() {
    while (const std::optional<std::uint64_t> limit = steering_.attend(cycle_)) {
      cycle_ = std::min(*limit, cycle_ / 10 * 10 + 10);
      if (cycle_ % 10 != 0) continue;
      Sample sample = numbered_sample(writer_->layout(), cycle_ / 10 - 1);
      if (cycle_ == 7770) sample.values[4] = 1;  // The only warp that is ever resident.
      if (detail_) sample.detail.issues = {{.cycle = cycle_ - 1}};
      writer_->record(sample);
      if (cycle_ % 1000 == 0)
        writer_->start_kernel(
            {.id = progress().kernel, .name = 'k' + std::to_string(cycle_ / 1000) + "(int)", .start_cycle = cycle_});
      if (options_.commit_every > 0 && cycle_ / 10 % options_.commit_every == 0) writer_->commit(cycle_);
      if (options_.commit_every == 0 && cycle_ % 200 == 0) std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    writer_->finish(cycle_, Status::Interrupted);
  }

 private:
  Progress progress() override { return {cycle_, static_cast<std::uint32_t>(cycle_ / 1000), cycle_ % 1000, 1000}; }
  void prepare_pause() override {
    writer_->add_snapshot({cycle_, {{.sm = 3}}, {{"L1 MSHRs", domains::sm, 8, {1, 2}}}});
  }
  void record_detail(bool on) override { detail_ = on; }
  bool must_stop() override { return getppid() != parent_; }
  bool program_failed() override { return false; }
  void tell(std::string_view) override {}

  FakeRun::Options options_;
  std::uint64_t cycle_ = 0;
  bool detail_ = false;
  pid_t parent_ = getppid();
  Steering steering_;
  std::optional<Writer> writer_;
};

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{30};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return true;
}

int kills_wanted(int quick) {
  const char* asked = std::getenv("WARPSIGHT_KILLS");
  return asked != nullptr ? std::stoi(asked) : quick;
}

FakeRun::FakeRun(const Options& options) {
  setenv("WARPSIGHT_RUNTIME_DIR", (folder / "runs").c_str(), 1);
  process_ = fork();
  if (process_ != 0) {
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(path()); }));
    return;
  }
  try {
    const rlimit limit{options.file_limit, options.file_limit};
    if (options.file_limit > 0) setrlimit(RLIMIT_FSIZE, &limit);
    FakeSimulator{path(), options}.run();
  } catch (const std::exception& error) {
    std::ofstream{folder / "error"} << error.what();
    _exit(1);
  }
  _exit(3);
}

FakeRun::~FakeRun() { kill(); }

void FakeRun::kill() {
  if (process_ == 0) return;
  ::kill(process_, SIGKILL);
  exit_status();
}

int FakeRun::exit_status() {
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace warpsight::log
