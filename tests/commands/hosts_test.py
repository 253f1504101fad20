"""The host's side of a program: its profiler calls, its clocks, and unusual ways to build and start it."""

import time

from rig import CommandTest, built, main


class Profiler(CommandTest):
    def timed(self, steps, *flags):
        return [kernel["timed"] for kernel in self.simulate(built("steps.cu", *flags), *steps.split())["kernels"]]

    def test_linking_it_is_no_request(self):
        self.assertEqual(self.timed("launch launch"), [True, True])
        self.assertEqual(self.timed("launch", "-arch=sm_90"), [True])

    def test_timing_is_off_from_stop_to_start(self):
        self.assertEqual(self.timed("stop launch start launch stop launch"), [False, True, False])

    def test_launches_before_start_are_timed_and_that_is_said(self):
        for steps, count in (("launch start launch stop start", 1), ("start launch", 0), ("stop launch start", 0)):
            done = self.warpsight("run", "--no-log", built("steps.cu"), *steps.split())
            self.assertEqual(done.stderr.count("before cudaProfilerStart"), count, steps)


class HostClock(CommandTest):
    def run_steps(self, *steps):
        return self.warpsight("run", "--no-log", "--quiet", built("steps.cu"), *steps)

    def test_each_clock_is_right_and_is_named_host_time_once(self):
        for clock in ("chrono", "gettimeofday", "timespec_get", "clock"):
            start = time.time()
            done = self.run_steps(clock, "launch", clock, "launch", clock)
            low, high = (0, time.time() - start) if clock == "clock" else (start, time.time())
            readings = [low, *map(float, done.stdout.split()), high]
            self.assertEqual(readings, sorted(readings), clock)
            self.assertEqual(done.stderr.count("host time"), 1, clock)
            self.assertIn("cudaEventElapsedTime", done.stderr)

    def test_the_last_reading_may_follow_the_last_call(self):
        self.assertIn("host time", self.run_steps("chrono", "launch", "chrono").stderr)

    def test_readings_with_no_kernel_between_them_are_no_mistake(self):
        for steps in ("launch", "chrono chrono launch", "launch chrono chrono"):
            self.assertEqual(self.run_steps(*steps.split()).stderr, "", steps)


class Builds(CommandTest):
    def run_built(self, *flags, through=(), status=0):
        program = built("one_store.cu", "-arch=sm_90", *flags)
        return self.warpsight("run", "--no-log", "--quiet", *through, program, status=status)

    def test_with_gprof(self):
        self.assertEqual(self.run_built("-pg").stdout, "PASS\n")

    def test_through_the_loader(self):
        self.assertEqual(self.run_built(through=["/lib64/ld-linux-x86-64.so.2"]).stdout, "PASS\n")

    def test_thread_sanitizer_is_named(self):
        refusal = self.run_built("-Xcompiler", "-fsanitize=thread", through=["setarch", "-R"], status=2).stderr
        self.assertIn("without -fsanitize=thread", refusal)
        self.assertNotIn("ulimit", refusal)

    def test_static_linking_is_named(self):
        self.assertIn("without -static", self.run_built("-Xcompiler", "-static").stderr)

    def test_a_limit_on_addresses_is_named(self):
        limited = ["sh", "-c", 'ulimit -v 8000000; exec "$0"']
        self.assertIn("ulimit -v", self.run_built(through=limited, status=2).stderr)

    def test_a_shell_that_hides_the_real_gpus_leaves_the_simulated_one(self):
        done = self.warpsight("run", "--no-log", "--quiet", built("one_store.cu"), CUDA_VISIBLE_DEVICES="")
        self.assertEqual(done.stdout, "PASS\n")


class RegisteredMemory(CommandTest):
    def test_counts_do_not_depend_on_where_the_host_has_it(self):
        first, second = (self.simulate(built("one_store.cu"))["kernels"] for _ in range(2))
        self.assertEqual(first, second)
        self.assertEqual(first[1]["metrics"]["l1.store_sectors"], 1)


main()
