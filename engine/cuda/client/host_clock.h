#pragma once

// A program that times a kernel by the host's clock measures the simulator. So the C library's clocks pass through
// here, unchanged, to see whether any is read both before and after a launch.

namespace warpsight::cuda::client {

void note_launch_for_host_clock();

/// True once, after that has happened.
bool has_just_timed_on_host();

}  // namespace warpsight::cuda::client
