// These programs print what the GPU computed where NVIDIA's manual leaves it open. Beside each is what an H100 80GB
// HBM3 printed (driver 580.178.04). To record again, run one on a card.
#pragma once

#include <cstring>
#include <string>

#define NAME "recorded"
#include "../../../validation/workloads/features/common.h"

/// A line with the first words and a digest of all. With RECORD_ALL in the environment it has every word.
inline void record(const std::string& name, const void* device, size_t count) {
  const std::vector<uint32_t> words = download(static_cast<const uint32_t*>(device), count);
  uint64_t digest = 14695981039346656037ull;
  for (const uint32_t word : words) digest = (digest ^ word) * 1099511628211ull;
  printf("%s:", name.c_str());
  for (size_t i = 0; i < count && (i < 8 || getenv("RECORD_ALL")); ++i) printf(" %08x", words[i]);
  printf(" / %016llx\n", static_cast<unsigned long long>(digest));
}

struct Random {
  uint64_t state = 1;
  uint32_t operator()() { return (state = state * 6364136223846793005ull + 1442695040888963407ull) >> 32; }
  uint32_t below(uint32_t limit) { return uint64_t{(*this)()} * limit >> 32; }
  float between(float low, float high) { return low + (high - low) * (below(1 << 20) * 0x1p-20f); }
};
