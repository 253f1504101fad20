// A plug-in whose schedulers each go wrong in one way.

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "engine/api/warp_policy.h"

namespace warpsight::timing {
namespace {

struct Throws : WarpPolicy {
  WarpId pick(const SchedulerView& /*warps*/) override { throw std::runtime_error("no idea"); }
};

struct Unready : WarpPolicy {
  WarpId pick(const SchedulerView& /*warps*/) override { return no_warp - 1; }
};

struct Crashes : WarpPolicy {
  WarpId pick(const SchedulerView& /*warps*/) override { return static_cast<WarpId>(std::raise(SIGSEGV)) + 1; }
};

const char* first_name() {
  return std::getenv("THROW_AT_ONCE") == nullptr ? "throws" : throw std::runtime_error("too soon");
}

const Registration<WarpPolicy, Throws> throws{first_name(), ""};
const Registration<WarpPolicy, Unready> unready{"unready", ""};
const Registration<WarpPolicy, Crashes> crashes{"crashes", ""};

}  // namespace
}  // namespace warpsight::timing
