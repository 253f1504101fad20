#include "engine/ptx/assembler_options.h"

#include <gtest/gtest.h>

namespace warpsight::ptx {
namespace {

TEST(AssemblerOptions, AreReadInEverySpelling) {
  for (const char* line : {"-maxrregcount=40", "-v --maxrregcount 40 -m 64", "--maxrregcount=64 -maxrregcount 40"})
    EXPECT_EQ(AssemblerOptions::parse(line).max_registers, 40U) << line;
  for (const char* line : {"-O0", "-O 0", "--opt-level=0", "-g", "-v --device-debug -O3"})
    EXPECT_FALSE(AssemblerOptions::parse(line).optimizes) << line;
  EXPECT_EQ(AssemblerOptions::parse("--maxntid=16,8").max_threads, 128U);
}

TEST(AssemblerOptions, AForcedCacheOperatorComesBeforeADefault) {
  const AssemblerOptions options = AssemblerOptions::parse("-flcm=cg -dlcm=ca --def-store-cache cs");
  EXPECT_EQ(options.loads.name, "cg");
  EXPECT_TRUE(options.loads.forced);
  EXPECT_EQ(options.stores.name, "cs");
  EXPECT_FALSE(options.stores.forced);
}

TEST(AssemblerOptions, ThoseThatLackTheirValueChangeNothing) {
  for (const char* line : {"-maxrregcount", "-maxrregcount=", "-maxrregcount=many", "-maxrregcount=0"})
    EXPECT_EQ(AssemblerOptions::parse(line).max_registers, std::nullopt) << line;
}

}  // namespace
}  // namespace warpsight::ptx
