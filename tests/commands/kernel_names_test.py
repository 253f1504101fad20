"""Kernels may be named as the profiler spells them."""

import json
from pathlib import Path

from rig import CommandTest, built, main


class Spellings(CommandTest):
    def measured(self, cycles_by_name):
        """The profile's cycles for each launch of a.h5 that has a partner in it."""
        rows = "".join(f'"{name}",{cycles}\n' for name, cycles in cycles_by_name.items())
        Path("p.csv").write_text("Kernel Name,gpc__cycles_elapsed.max\n" + rows)
        shown = json.loads(self.warpsight("correlate", "a.h5", "p.csv", "--json").stdout)
        return {launch["id"]: launch["measured"] for launch in shown["counters"][0]["launches"]}

    def test_a_profile_of_one_template_instance(self):
        self.simulate(built("kernel_names.cu"))
        for hidden in "unnamed>::hidden(int *)", "<unnamed>::hidden(int *)", "hidden":
            for fill in "void fill<8, 0>(int *)", "void fill<(int)8, (bool)0>(int *)", "_Z4fillILi8ELb0EEvPi":
                self.assertEqual(self.measured({hidden: 1000, fill: 8000}), {0: 1000, 2: 8000})

    def test_an_instance_that_did_not_run_has_no_partner(self):
        self.simulate(built("kernel_names.cu"))
        self.assertEqual(self.measured({"void fill<16, 0>(int *)": 1, "hidden": 1000}), {0: 1000})

    def test_they_choose_the_launches_to_time(self):
        stats = self.simulate("--kernels", "unnamed>::hidden(int *),void fill<8, 0>(int *)", built("kernel_names.cu"))
        self.assertEqual([kernel["timing"] for kernel in stats["kernels"]], ["timed", "untimed", "timed"])


main()
