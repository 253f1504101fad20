#include <QComboBox>

#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

TEST_F(Window, RangesLeadFromAStepToTheLineOfPythonThatMadeALaunch) {
  log::LogRig rig;
  rig.writer().add_source("/src/model.py", "y = x @ w\nz = y + 1\n");
  rig.writer().add_range({0, log::none, RangeKind::Marked, "step"});
  for (const std::uint32_t line : {1, 2}) {
    rig.writer().add_range(
        {line, 0, RangeKind::Operator, line == 1 ? "aten::mm" : "aten::add", "[8, 4]", "/src/model.py", line});
    rig.launch("void at::native::kernel<4>()", {.range = line});
    rig.count("sm.warp_states:selected", 1000, {0, 1});
    rig.end_sample(5000);
    rig.end_kernel();
  }
  rig.finish();
  open(rig.path());
  ASSERT_EQ(titles().front(), "Ranges");
  TrackView* ranges = track("Ranges");
  EXPECT_TRUE(contains(hover(ranges, at(ranges, 7000, 0.25)), "range 10,000 cycles"));
  EXPECT_TRUE(contains(hover(ranges, at(ranges, 7000, 0.75)), "called at model.py:2"));

  click(ranges, at(ranges, 7000, 0.75));
  EXPECT_EQ(model().viewport().selection(), (log::Range{5000, 10'000}));
  EXPECT_TRUE(eventually([&] { return find("source")->findChild<QComboBox*>("file")->currentText() == "model.py"; }));
}

}  // namespace
}  // namespace warpsight::gui
