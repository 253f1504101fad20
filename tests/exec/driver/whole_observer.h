#pragma once

#include <vector>

#include "engine/exec/machine.h"
#include "engine/exec/observer.h"
#include "engine/lower/program.h"

namespace warpsight::testing {

/// Hears of every event of every block.
class WholeObserver : public exec::ExecObserver {
 public:
  virtual void access(const exec::ObservedBlock& block, const exec::WarpAccess& access) = 0;
  virtual void sync(const exec::ObservedBlock& block, const exec::SyncEvent& event) = 0;

  std::unique_ptr<exec::BlockObserver> make_block_observer() override { return std::make_unique<Relay>(*this); }

 protected:
  ~WholeObserver() = default;

 private:
  class Relay final : public exec::BlockObserver {
   public:
    explicit Relay(WholeObserver& whole) : whole_(whole) {}

    bool start(exec::ObservedBlock& block) override {
      block_ = &block;
      nothing_.resize(block.observed_launch().request().kernel->program().instructions.size());
      block.leave_unwatched(nothing_.data());
      return true;
    }
    void access(const exec::WarpAccess& access) override { whole_.access(*block_, access); }
    void sync(const exec::SyncEvent& event) override { whole_.sync(*block_, event); }

   private:
    WholeObserver& whole_;
    const exec::ObservedBlock* block_ = nullptr;
    std::vector<exec::Span> nothing_;
  };
};

}  // namespace warpsight::testing
