// Warpsight as a library: simulates a launch file under two warp schedulers, and reads the logs back.

#include <iostream>

#include "engine/config/load.h"
#include "engine/launch/plan.h"
#include "logformat/tables.h"

namespace {

using namespace warpsight;

/// Lets the run go on to its end.
class Bystander final : public device::Supervisor {
 public:
  Cycle attend(device::Device&) override { return never; }
  void tell(std::string_view text) override { std::cerr << text << '\n'; }
  void make_way() override {}
};

void simulate(const std::string& launch_file, const std::string& scheduler, const std::string& log_path) {
  Bystander bystander;
  device::Device device{config::load({"h100"}, {"sm.scheduler=" + scheduler}), {}, bystander};
  launch::Plan plan{launch::read_launch_file(launch_file), device};
  device.open_log(log_path, {.target = launch_file}, {});
  plan.run();
  device.finish();
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) throw std::runtime_error("usage: compare_schedulers LAUNCH.toml");
  for (const std::string scheduler : {"gto", "lrr"}) {
    simulate(words[1], scheduler, scheduler + ".h5");
    warpsight::log::Reader reader{scheduler + ".h5"};
    for (const warpsight::log::KernelRow& row : warpsight::log::kernel_table(reader)) {
      std::cout << scheduler << ": " << reader.catalog().kernel(row.kernel)->short_name() << " takes "
                << row.range.cycles() << " cycles at an IPC of " << row.ipc << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
