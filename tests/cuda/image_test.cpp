#include "engine/cuda/image/image.h"

#include <gtest/gtest.h>
#include <lz4.h>
#include <zstd.h>

#include "engine/cuda/fatbin_layout.h"
#include "tests/helpers/errors.h"

namespace warpsight::cuda {
namespace {

using fatbin::Entry;

template <class Header>
std::string joined(const Header& header, const std::string& rest) {
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + rest;
}

std::string container(const std::string& entries) {
  return joined(fatbin::Container{fatbin::container_magic, 1, sizeof(fatbin::Container), entries.size()}, entries);
}

std::string entry(std::uint16_t kind, unsigned architecture, const std::string& text, std::uint64_t flags = 0) {
  std::string payload = text;
  std::array<char, 1000> packed{};
  if ((flags & Entry::zstd) != 0)
    payload.assign(packed.data(), ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  if ((flags & Entry::lz4) != 0)
    payload.assign(packed.data(),
                   LZ4_compress_default(text.data(), packed.data(), static_cast<int>(text.size()), packed.size()));
  return joined(Entry{.kind = kind,
                      .header_bytes = sizeof(Entry),
                      .payload_bytes = payload.size() + 3,
                      .compressed_bytes = static_cast<std::uint32_t>(payload.size()),
                      .architecture = architecture,
                      .flags = flags,
                      .uncompressed_bytes = text.size()},
                payload + std::string(3, '\0'));
}

TEST(FatBinary, GivesTheNewestPtxThatIsNotTooNewOrElseTheOldest) {
  const std::string image =
      container(entry(Entry::ptx, 75, "75", Entry::lz4) + entry(Entry::ptx, 100, "100") + entry(Entry::ptx, 90, "90") +
                entry(Entry::ptx, 90, "90a", Entry::architecture_specific | Entry::zstd));
  EXPECT_EQ(read_image(image, 90, "a").texts.at(0).text, "90a");
  EXPECT_EQ(read_image(image, 86, "a").texts.at(0).text, "75");
  EXPECT_EQ(read_image(image, 70, "a").texts.at(0).text, "75");
}

TEST(FatBinary, GivesThePtxNearestToTheCubinThatACardWouldRun) {
  const std::string image = container(entry(Entry::ptx, 75, "75") + entry(Entry::cubin, 80, "") +
                                      entry(Entry::ptx, 80, "80") + entry(Entry::ptx, 86, "86"));
  EXPECT_EQ(read_image(image, 89, "a").texts.at(0).text, "80");
  EXPECT_EQ(read_image(image, 90, "a").texts.at(0).text, "86");
}

TEST(FatBinary, PtxOlderThanTheCubinOrNewerThanTheCardDoesNotSuit) {
  const std::string image =
      container(entry(Entry::ptx, 80, "80") + entry(Entry::cubin, 90, "") + entry(Entry::ptx, 120, "120"));
  EXPECT_TRUE(read_image(image, 90, "a").unsuited);
  EXPECT_FALSE(read_image(image, 80, "a").unsuited);
  EXPECT_FALSE(read_image(image, 120, "a").unsuited);
}

TEST(FatBinary, SeparateCompilationGivesEachModuleButTheDeviceRuntime) {
  const Image image =
      read_image(container(entry(Entry::cubin, 90, "linked")) + container(entry(Entry::ptx, 90, "one")) +
                     container(entry(Entry::ptx, 121, ".global .u64 cudartErrorCnpMap;")) +
                     container(entry(Entry::ptx, 90, "two")),
                 90, "a");
  ASSERT_EQ(image.texts.size(), 2U);
  EXPECT_EQ(image.texts[1].text, "two");
}

TEST(FatBinary, OneThatIsCutAnywhereIsRefusedByName) {
  const std::string image = container(entry(Entry::ptx, 90, "text", Entry::zstd));
  for (std::size_t size = sizeof fatbin::container_magic; size < image.size(); ++size) {
    const std::string error = testing::input_error_of([&] { read_image(image.substr(0, size), 90, "a.out"); });
    EXPECT_TRUE(testing::contains(error, "a.out: its fat binary is damaged"));
  }
}

}  // namespace
}  // namespace warpsight::cuda
