#include "tests/exec/driver/driver.h"

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

namespace warpsight::testing {
namespace {

constexpr Cycle window = 64;
constexpr Cycle longest_run = 20'000'000;

struct WarpSlot {
  isa::Position position;
  bool ready = true, exited = false;
  Cycle held_until = 0;
};

class Sm {
 public:
  Sm(exec::Launch& launch, unsigned index)
      : launch_(&launch), block_(&launch.start_block(index, index)), warps_(launch.shape().warps_per_block()) {
    wake(~0U);
  }

  bool ended() const { return !block_; }

  void wake(isa::WarpMask warps) {
    for (unsigned i = 0; i < warps_.size(); ++i) {
      if ((warps >> i & 1) == 0) continue;
      warps_[i].position = block_->position(i);
      warps_[i].ready = true;
    }
  }

  void run_window(Cycle begin, const StepObserver& observe) {
    if (!block_) return;
    for (const std::uint32_t transfer : std::exchange(transfers_, {})) wake(block_->complete(transfer, begin));
    if (std::ranges::all_of(warps_, &WarpSlot::exited)) return launch_->end_block(*std::exchange(block_, nullptr));
    for (Cycle now = begin; now < begin + window; ++now) {
      const auto index = static_cast<unsigned>(now % warps_.size());
      if (warps_[index].ready && now >= warps_[index].held_until) issue(index, now, observe);
    }
  }

 private:
  void issue(unsigned index, Cycle now, const StepObserver& observe) {
    WarpSlot& warp = warps_[index];
    const isa::Instruction& instruction =
        launch_->program().instructions.at(warp.position.instruction + warp.position.executed_ahead);
    isa::Step step;
    block_->issue(index, now, step);
    if (observe) observe(instruction, step);
    if (instruction.kind == isa::Kind::Atomic) warp.held_until = round_up(now + 1, window);
    if (step.completion != 0) transfers_.push_back(step.completion);
    warp.position = step.next;
    warp.ready = step.outcome == isa::Outcome::Continues;
    warp.exited = step.outcome == isa::Outcome::Exits;
    wake(step.woken);
  }

  exec::Launch* launch_;
  isa::Block* block_;
  std::vector<WarpSlot> warps_;
  std::vector<std::uint32_t> transfers_;
};

}  // namespace

void run_to_end(exec::Machine& machine, exec::Launch& launch, Mode mode, const StepObserver& observe) {
  std::vector<Sm> sms;
  for (unsigned i = 0; mode == Mode::Windowed && i < launch.shape().grid.volume(); ++i) sms.emplace_back(launch, i);
  machine.memory_changed();
  for (Cycle now = 0; !machine.fault();) {
    if (now > longest_run) throw std::runtime_error("the launch neither ends nor is proved to hang");
    if (mode == Mode::Untimed) {
      if (machine.run(launch, {}, now) == exec::Machine::Progress::Finished) return;
    } else {
      if (std::ranges::all_of(sms, &Sm::ended)) return;
      for (Sm& sm : sms) sm.run_window(now, observe);
      now += window;
      // At every other edge, as several host threads would; but in turn, and the last share first.
      for (unsigned share = 3; now / window % 2 == 0 && share-- > 0;) machine.apply_stores(share, 3);
      for (const isa::Wakeup& wakeup : machine.at_edge(now).wakeups) sms[wakeup.sm].wake(wakeup.warps);
    }
    if (machine.stuck()) machine.declare_hang(now);
  }
}

}  // namespace warpsight::testing
