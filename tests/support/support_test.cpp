#include <gtest/gtest.h>

#include <vector>

#include "support/files.h"
#include "support/shell_word.h"
#include "support/text.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"

namespace warpsight::testing {
namespace {

TEST(Sizes, UnitsArePowersOf1024InAnySpelling) {
  for (const char* text : {"25 MiB", "25MB", "25m", " 25 mib ", "25\u00a0MB", "25600 KiB", "26214400", "26214400 B"}) {
    EXPECT_EQ(parse_size(text), 25 << 20) << text;
  }
  EXPECT_EQ(parse_size("1.5k"), 1536);
}

TEST(Sizes, NonsenseIsRefused) {
  for (const char* text : {"", "MiB", "-1", "3 parsecs", "nan", "1e30", "2 iB"}) EXPECT_FALSE(parse_size(text)) << text;
}

TEST(Formatting, SizesAndCountsAreReadable) {
  EXPECT_EQ(format_size(1536), "1.5 KiB");
  EXPECT_EQ(format_size(25 << 20), "25 MiB");
  EXPECT_EQ(format_count(999), "999");
  EXPECT_EQ(format_count(1234567), "1,234,567");
}

TEST(Formatting, AShellGetsExactlyTheWord) {
  EXPECT_EQ(shell_word("runs/a-1.h5"), "runs/a-1.h5");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("it's $HOME"), R"('it'\''s $HOME')");
}

TEST(Suggestions, OnlyACloseNameIsOffered) {
  const std::vector<std::string> names{"l1.latency", "l2.size"};
  EXPECT_EQ(nearest_name("l2.szie", names), "l2.size");
  EXPECT_FALSE(nearest_name("pineapple", names));
  EXPECT_EQ(nearest_name("l2.size_bytes", names), "l2.size");
  EXPECT_FALSE(nearest_name(std::string(1 << 20, 'l'), std::vector<std::string>(10'000, "l1.latency")));
}

TEST(Files, AByteOrderMarkIsDropped) {
  const ScratchFolder folder;
  EXPECT_EQ(read_text_file(folder.write("a.txt", "\xEF\xBB\xBFx = 1"), 100), "x = 1");
}

TEST(Files, LinesMayEndInCrAlone) {
  const ScratchFolder folder;
  EXPECT_EQ(read_text_file(folder.write("mac.txt", "// a\rb\r"), 100), "// a\nb\n");
  EXPECT_EQ(read_text_file(folder.write("windows.txt", "a\r\nb"), 100), "a\r\nb");
}

TEST(Files, TheLimitAndTheCauseAreNamed) {
  const ScratchFolder folder;
  const auto big = folder.write("big.txt", std::string(2000, 'x'));
  EXPECT_TRUE(contains(input_error_of([&] { read_file(big, 1024); }), "big.txt: is larger than the limit of 1 KiB"));
  EXPECT_TRUE(contains(input_error_of([&] { read_file(folder / "absent", 1); }), "absent: cannot be read: No such"));
}

}  // namespace
}  // namespace warpsight::testing
