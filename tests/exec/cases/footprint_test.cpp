#include "engine/exec/footprint.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace warpsight::exec {
namespace {

using Touch = Footprint::Touch;

Touch read_of(std::uint64_t line, std::uint64_t time, unsigned sectors = 1) {
  return {line << Touch::manner_bits, time << Touch::flag_bits | sectors};
}

TEST(Footprint, KeepsTheLastTimeAndAllSectorsOfALine) {
  Footprint footprint;
  EXPECT_TRUE(footprint.note(read_of(9, 5, 0b0001)));
  EXPECT_FALSE(footprint.note(read_of(9, 3, 0b0100)));
  const std::vector<Touch> touches = footprint.latest(10);
  ASSERT_EQ(touches.size(), 1);
  EXPECT_EQ(touches[0].address(), 9 * 128);
  EXPECT_EQ(touches[0].use, read_of(9, 5, 0b0101).use);
}

TEST(Footprint, GivesTheLastUsesInOrderHoweverItWasTrimmedOrSaved) {
  constexpr std::size_t wanted = 700;
  std::mt19937_64 random{3};
  Footprint history;
  std::map<std::uint64_t, std::uint64_t> last_use;
  std::uint64_t time = 0;
  for (int launch = 0; launch < 60; ++launch) {
    Footprint footprint;
    const std::uint64_t first = random() % 40'000, stride = 1 + random() % 50;
    for (std::uint64_t index = 0; index < 200; ++index) {
      last_use[first + index * stride] = time += 1 + random() % 100'000;
      footprint.note(read_of(first + index * stride, time));
    }
    history.absorb(std::move(footprint));
    if (launch % 7 == 0) history.keep_latest(wanted);
  }
  Archive saved;
  saved(history);
  const std::string bytes = saved.take();
  Footprint loaded;
  Archive{bytes}(loaded);

  std::map<std::uint64_t, Address> by_time;
  for (const auto& [line, when] : last_use) by_time[when] = line * 128;
  std::vector<Address> expected, found;
  for (auto use = std::prev(by_time.end(), wanted); use != by_time.end(); ++use) expected.push_back(use->second);
  for (const Touch& touch : loaded.latest(wanted)) found.push_back(touch.address());
  EXPECT_EQ(found, expected);
}

}  // namespace
}  // namespace warpsight::exec
