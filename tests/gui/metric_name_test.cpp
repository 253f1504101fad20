#include "gui/model/metric_name.h"

#include "logformat/import/import.h"
#include "tests/logformat/rig.h"

namespace warpsight::gui {
namespace {

template <class Name, const char* Text>
concept Compiles = requires {
  typename std::bool_constant<Name{Text} == Text>;
};

constexpr char a_counter[] = "l1.load_hits", a_misspelt_counter[] = "l1.load_hit", a_ratio[] = "sm.ipc";

TEST(MetricNames, AMisspeltNameDoesNotCompile) {
  EXPECT_TRUE((Compiles<MetricName, a_counter>));
  EXPECT_FALSE((Compiles<MetricName, a_misspelt_counter>));
  EXPECT_FALSE((Compiles<CounterName, a_misspelt_counter>));
}

TEST(MetricNames, ARatioCannotBeCounted) {
  EXPECT_TRUE((Compiles<MetricName, a_ratio>));
  EXPECT_TRUE((Compiles<CounterName, a_counter>));
  EXPECT_FALSE((Compiles<CounterName, a_ratio>));
}

TEST(MetricNames, TheSimulatorDeclaresEachOne) {
  const testing::ScratchFolder folder;
  const std::string path = folder / "run.h5", launch = testing::source_dir() / "tests/compatibility/v1/launch.toml";
  ASSERT_EQ(log::run_tool("run --save-to " + folder.path().string() + " -o " + path + ' ' + launch).status, 0);
  const log::Reader reader{path};
  for (const std::string_view name : named_counters) EXPECT_NE(reader.layout().find_metric(name), log::none) << name;
  for (const std::string_view name : named_ratios) {
    EXPECT_NE(reader.layout().find_signal(name), log::none) << name;
    EXPECT_EQ(reader.layout().find_metric(name), log::none) << name;
  }
}

TEST(MetricNames, GpgpuSimWritesEachImportedOne) {
  const std::filesystem::path logs = testing::source_dir() / "../shared/gpgpusim/logs/phases_SM7_QV100";
  if (!exists(logs)) GTEST_SKIP() << logs << " is missing";
  const testing::ScratchFolder folder;
  for (const auto& entry : std::filesystem::directory_iterator{logs}) {
    if (entry.path().extension() == ".gz") log::import_aerialvision(entry.path(), folder / "imported.h5");
  }
  const log::Reader reader{folder / "imported.h5"};
  for (const std::string_view name : named_imported_counters)
    EXPECT_NE(reader.layout().find_metric(name), log::none) << name;
}

}  // namespace
}  // namespace warpsight::gui
