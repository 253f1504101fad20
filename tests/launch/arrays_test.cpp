#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "engine/launch/npy.h"
#include "support/files.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"

namespace warpsight::launch {
namespace {

using testing::contains;
using testing::input_error_of;

std::uint16_t short_bits(const char* type, const Number& number) {
  std::uint16_t bits = 0;
  Element::named(type)->store(number, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

TEST(Element, ShortFloatsRoundToNearestEven) {
  EXPECT_EQ(short_bits("f16", 1.0), 0x3c00);
  EXPECT_EQ(short_bits("f16", -0.0), 0x8000);
  EXPECT_EQ(short_bits("f16", 0x1p-24), 0x0001);
  EXPECT_EQ(short_bits("f16", 1 + 0x1p-11), 0x3c00);
  EXPECT_EQ(short_bits("f16", 1 + 0x3p-11), 0x3c02);
  EXPECT_EQ(short_bits("f16", 65519.0), 0x7bff);
  EXPECT_EQ(short_bits("f16", 65520.0), 0x7c00);
  EXPECT_EQ(short_bits("bf16", -2.5), 0xc020);
}

TEST(Element, EveryShortFloatSurvivesLoadingAndStoring) {
  for (const char* type : {"f16", "bf16"}) {
    for (unsigned bits = 0; bits <= 0xffff; ++bits) {
      const Number value = Element::named(type)->load(reinterpret_cast<const std::byte*>(&bits));
      ASSERT_TRUE(std::isnan(as_double(value)) || short_bits(type, value) == bits) << type << ' ' << bits;
    }
  }
}

TEST(Element, HoldsOnlyWhatItCanKeep) {
  EXPECT_TRUE(Element::named("s8")->holds(std::int64_t{-128}));
  EXPECT_FALSE(Element::named("s8")->holds(std::int64_t{128}));
  EXPECT_FALSE(Element::named("u64")->holds(std::int64_t{-1}));
  EXPECT_FALSE(Element::named("s32")->holds(0.5));
  EXPECT_FALSE(Element::named("f16")->holds(1e5));
}

TEST(Npy, Bf16IsSavedAsF32AndCanBeReadBackAsItWas) {
  const testing::ScratchFolder folder;
  const Element bf16 = *Element::named("bf16");
  const std::array<std::uint16_t, 2> values{0x3f80, 0xc020};
  write_npy(folder / "a.npy", {bf16, {2, 1}}, reinterpret_cast<const std::byte*>(values.data()));

  NpyReader reader{folder / "a.npy"};
  EXPECT_EQ(reader.type().element.name(), "f32");
  EXPECT_EQ(reader.type().shape, (std::vector<std::uint64_t>{2, 1}));
  std::array<std::uint16_t, 2> again{};
  reader.read(bf16, reinterpret_cast<std::byte*>(again.data()));
  EXPECT_EQ(again, values);
}

TEST(Npy, TheLargestUnsignedValuesAreConvertedOrRefusedButNeverNegative) {
  const testing::ScratchFolder folder;
  const std::uint64_t large = std::uint64_t{3} << 62;
  write_npy(folder / "a.npy", {*Element::named("u64"), {1}}, reinterpret_cast<const std::byte*>(&large));
  double converted = 0;
  const auto read_as = [&](const char* type) {
    NpyReader{folder / "a.npy"}.read(*Element::named(type), reinterpret_cast<std::byte*>(&converted));
  };
  read_as("f64");
  EXPECT_EQ(converted, 0x3p62);
  EXPECT_TRUE(contains(input_error_of([&] { read_as("s64"); }), "s64 cannot hold"));
}

TEST(Npy, WhatWouldBeMisreadIsRefused) {
  const testing::ScratchFolder folder;
  const std::array<float, 4> values{};
  write_npy(folder / "a.npy", {{}, {2, 2}}, reinterpret_cast<const std::byte*>(values.data()));
  const std::string good = read_file(folder / "a.npy", 1024);
  const auto error_with = [&](std::string_view from, std::string_view to) {
    const std::string bad = std::string{good}.replace(good.find(from), from.size(), to);
    return input_error_of([&] { NpyReader{folder.write("bad.npy", bad)}; });
  };
  EXPECT_TRUE(contains(error_with("<f4", ">f4"), "not little-endian"));
  EXPECT_TRUE(contains(error_with("False", "True "), "column-major"));
  EXPECT_TRUE(contains(error_with("(2, 2", "(2, 3"), "cut short"));
  EXPECT_TRUE(contains(error_with("(2, 2", "(2, x"), "no shape"));
}

}  // namespace
}  // namespace warpsight::launch
