"""What --detail recorded, as CSV."""

import csv
from pathlib import Path

from rig import SOURCE, CommandTest, main

# 64 threads each load x[i] and y[i], and store y[i].
LAUNCH = f"""ptx = "{SOURCE}/samples/study/benchmarks/kernels.ptx"
buffers = {{ x = {{ type = "f32", count = 64 }}, y = {{ type = "f32", count = 64 }} }}
launch = [{{ kernel = "saxpy", grid = 2, block = 32, args = ["x", "y", 2.0] }}]
"""


class Records(CommandTest):
    def setUp(self):
        super().setUp()
        Path("a.toml").write_text(LAUNCH)
        self.totals = self.simulate("--allow", SOURCE, "--detail", "0:", "a.toml")["totals"]

    def export(self, *options):
        self.warpsight("export", "a.h5", "-o", "a.csv", *options)
        return list(csv.DictReader(Path("a.csv").read_text().splitlines()))

    def test_an_address_trace_has_each_lanes_access_in_the_order_of_time(self):
        rows = [row for row in self.export() if row["space"] == "global"]
        self.assertEqual(len(rows), 3 * 64)
        self.assertEqual([int(row["cycle"]) for row in rows], sorted(int(row["cycle"]) for row in rows))
        stores = {
            int(row["block"]) * 32 + int(row["lane"]): int(row["address"], 16)
            for row in rows
            if row["opcode"].startswith("ST")
        }
        self.assertEqual([stores[thread] - stores[0] for thread in range(64)], list(range(0, 256, 4)))
        self.assertEqual({(row["bytes"], Path(row["file"]).name) for row in rows}, {("4", "kernels.cu")})

    def test_instructions_and_requests_agree_with_the_counters(self):
        self.assertEqual(len(self.export("--records", "instructions")), self.totals["sm.warp_instructions"])
        loads = [row for row in self.export("--records", "requests") if row["kind"] == "load"]
        self.assertEqual(sum(int(row["sectors"], 16).bit_count() for row in loads), self.totals["l1.load_sectors"])
        self.assertTrue(all(int(row["cycle"]) < int(row["dram_cycle"]) < int(row["done_cycle"]) for row in loads))

    def test_the_commands_are_those_that_dram_counted(self):
        commands = [row["command"] for row in self.export("--records", "commands")]
        self.assertEqual(32 * commands.count("read"), self.totals["dram.read_bytes"])
        self.assertEqual(commands.count("activate"), self.totals["dram.activates"])
        self.assertGreater(commands.count("activate"), 0)

    def test_adjacent_ranges_and_the_sms_add_up(self):
        rows = self.export()
        middle = rows[len(rows) // 2]["cycle"]
        self.assertEqual(self.export("--range", f":{middle}") + self.export("--range", f"{middle}:"), rows)
        self.assertEqual(self.export("--sm", rows[0]["sm"]), [row for row in rows if row["sm"] == rows[0]["sm"]])

    def test_nothing_to_write_is_an_error(self):
        self.simulate("--allow", SOURCE, "a.toml", log="plain.h5")
        for words, cause in (
            (["plain.h5"], "--detail"),
            (["a.h5", "--range", "900000:"], "from cycle"),
            (["a.h5", "--sm", 999], "no SM 999"),
        ):
            self.assertIn(cause, self.warpsight("export", *words, "-o", "none.csv", status=2).stderr)
            self.assertFalse(Path("none.csv").exists())


main()
