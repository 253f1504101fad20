// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a]
// Matrix products whose sums are inexact.
#include <algorithm>

#include "record.h"

struct Format {
  int bits, exponent_bits, fraction_bits;
};
constexpr Format f16{16, 5, 10}, bf16{16, 8, 7}, f32{32, 8, 23}, tf32 = f32, e4m3{8, 4, 3}, e5m2{8, 5, 2};

struct Fragments {
  uint32_t a[4], b[4], c[8], positions;
};

enum Style { Close, Spread, Largest, ManyZeros, SmallFactors, AllSmall, AllLarge, Special, styles };
constexpr int threads = 128, blocks = 2 * styles;

static uint32_t element(Random& random, Format format, Style style, bool is_sum, bool is_b) {
  const int bias = (1 << format.exponent_bits - 1) - 1, ones = (1 << format.fraction_bits) - 1;
  uint32_t sign = random.below(2), fraction = random() & ones;
  int exponent = bias - 1 + random.below(3);
  if (style == Spread) exponent = bias - 7 + random.below(is_sum ? 20 : 12);
  if (style == Largest) sign = 0, exponent = bias, fraction = ones - random.below(2);
  if (style == ManyZeros) exponent += is_b ? 5 : is_sum ? -12 : -6;
  if (style == ManyZeros && random.below(4) != 0) exponent = fraction = 0;
  if (style == SmallFactors && !is_b) exponent = 0, fraction >>= random.below(format.fraction_bits);
  if (style == AllSmall) exponent = is_sum ? random.below(2) : bias / 2 - random.below(12);
  if (style == AllSmall && is_sum && random.below(2) != 0) exponent = fraction = 0;
  if (style == AllLarge) exponent = is_sum ? 2 * bias - random.below(2) : bias + bias / 2 - random.below(2);
  if (style == Special && random.below(64) == 0) exponent = 2 * bias + 1, fraction &= random.below(2) - 1;
  if (style == Special && random.below(8) == 0) exponent = fraction = 0;
  return (sign << format.exponent_bits | std::max(exponent, 0)) << format.fraction_bits | fraction;
}

static void multiply(const char* name, void (*kernel)(const Fragments*, uint32_t*), Format a, Format b, Format c) {
  Random random;
  std::vector<Fragments> all(blocks * threads);
  for (size_t thread = 0; thread < all.size(); ++thread) {
    const auto word = [&](Format format, bool is_sum, bool is_b) {
      uint32_t packed = 0;
      for (int at = 0; at < 32; at += format.bits) {
        packed |= element(random, format, Style(thread / threads % styles), is_sum, is_b) << at;
      }
      return packed;
    };
    for (uint32_t& part : all[thread].a) part = word(a, false, false);
    for (uint32_t& part : all[thread].b) part = word(b, false, true);
    for (uint32_t& part : all[thread].c) part = word(c, true, false);
    const uint32_t pairs[] = {0x4, 0xe, 0x8, 0x9, 0xc, 0xd};
    for (int at = 0; at < 32; at += 4) all[thread].positions |= pairs[random.below(a.bits == 32 ? 2 : 6)] << at;
  }
  uint32_t* out = device_zeros<uint32_t>(8 * all.size());
  kernel<<<blocks, threads>>>(upload(all), out);
  record(name, out, 8 * all.size());
}

// Each instruction sees C and D as %0 to %7, A as %8 to %11, B as %12 to %15, and a descriptor of B as %17.
#define PRODUCT(name, a_format, b_format, c_format, text)                                                        \
  __global__ void name(const Fragments* all, uint32_t* out) {                                                    \
    const int thread = blockIdx.x * threads + threadIdx.x;                                                       \
    Fragments f = all[thread];                                                                                   \
    __shared__ __align__(128) uint32_t tiles[threads];                                                           \
    tiles[threadIdx.x] = f.b[0];                                                                                 \
    asm volatile("fence.proxy.async;" ::: "memory");                                                             \
    __syncthreads();                                                                                             \
    const uint64_t descriptor = (__cvta_generic_to_shared(tiles) >> 4 & 0x3fff) | 8 << 16;                       \
    asm volatile(text                                                                                            \
                 : "+r"(f.c[0]), "+r"(f.c[1]), "+r"(f.c[2]), "+r"(f.c[3]), "+r"(f.c[4]), "+r"(f.c[5]),           \
                   "+r"(f.c[6]), "+r"(f.c[7])                                                                    \
                 : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]), "r"(f.b[2]),    \
                   "r"(f.b[3]), "r"(f.positions), "l"(descriptor));                                              \
    for (int i = 0; i < 8; ++i) out[8 * thread + i] = f.c[i];                                                    \
  }                                                                                                              \
  static const bool listed_##name = (products.push_back([] { multiply(#name, name, a_format, b_format, c_format); }), true)

static std::vector<void (*)()> products;

#define SUMS_f16 "{%0, %1}"
#define SUMS_f32 "{%0, %1, %2, %3}"
#define HALF "{%8, %9}, {%12}"
#define WHOLE "{%8, %9, %10, %11}, {%12, %13}"
#define TWICE "{%8, %9, %10, %11}, {%12, %13, %14, %15}"
#define WARP(prefix, shape, a, b, c, factors, rest) \
  prefix ".sync.aligned." #shape ".row.col." #c "." #a "." #b "." #c " " SUMS_##c ", " factors ", " SUMS_##c rest ";"
#define MMA(shape, a, b, c, factors) PRODUCT(mma_##shape##_##a##_##b##_##c, a, b, c, WARP("mma", shape, a, b, c, factors, ""))
#define SPARSE(shape, a, c, factors) \
  PRODUCT(sparse_##shape##_##a##_##c, a, a, c, WARP("mma.sp::ordered_metadata", shape, a, a, c, factors, ", %16, 0"))
#define WGMMA(name, sparse, shape, a, b, c, rest)                                                                \
  PRODUCT(name##_##shape##_##a##_##b##_##c, a, b, c,                                                             \
          "wgmma.fence.sync.aligned; wgmma.mma_async" sparse ".sync.aligned." #shape "." #c "." #a "." #b " " SUMS_##c \
          ", {%8, %9, %10, %11}, %17, " rest "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;")

MMA(m16n8k16, f16, f16, f32, WHOLE);
MMA(m16n8k16, f16, f16, f16, WHOLE);
MMA(m16n8k8, f16, f16, f32, HALF);
MMA(m16n8k8, f16, f16, f16, HALF);
MMA(m16n8k16, bf16, bf16, f32, WHOLE);
MMA(m16n8k8, bf16, bf16, f32, HALF);
MMA(m16n8k8, tf32, tf32, f32, WHOLE);
MMA(m16n8k4, tf32, tf32, f32, HALF);
MMA(m16n8k32, e4m3, e4m3, f32, WHOLE);
MMA(m16n8k32, e5m2, e4m3, f32, WHOLE);
MMA(m16n8k32, e5m2, e5m2, f16, WHOLE);
MMA(m16n8k16, e5m2, e5m2, f32, HALF);
MMA(m16n8k16, e4m3, e5m2, f16, HALF);
SPARSE(m16n8k32, f16, f32, TWICE);
SPARSE(m16n8k32, f16, f16, TWICE);
SPARSE(m16n8k16, bf16, f32, "{%8, %9}, {%12, %13}");
SPARSE(m16n8k16, tf32, f32, TWICE);
SPARSE(m16n8k64, e5m2, f32, TWICE);
WGMMA(wgmma, "", m64n8k16, f16, f16, f32, "1, 1, 1, 0");
WGMMA(wgmma, "", m64n8k16, f16, f16, f16, "1, 1, 1, 0");
WGMMA(wgmma, "", m64n8k16, bf16, bf16, f32, "1, -1, 1, 0");
WGMMA(wgmma, "", m64n8k8, tf32, tf32, f32, "0, 1, 1");
WGMMA(wgmma, "", m64n8k32, e4m3, e4m3, f32, "1, 1, 1");
WGMMA(wgmma, "", m64n8k32, e5m2, e4m3, f32, "1, 1, 1");
WGMMA(wgmma, "", m64n8k32, e4m3, e5m2, f16, "1, 1, 1");
WGMMA(sparse_wgmma, ".sp", m64n8k32, f16, f16, f32, "%16, 0, 1, 1, 1, 0");
WGMMA(sparse_wgmma, ".sp", m64n8k64, e5m2, e4m3, f32, "%16, 0, 1, 1, 1");
PRODUCT(quads_f32, f16, f16, f32,
        "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9}, {%12, %13}, "
        "{%0, %1, %2, %3, %4, %5, %6, %7};");
PRODUCT(quads_f16, f16, f16, f16,
        "mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {%0, %1, %2, %3}, {%8, %9}, {%12, %13}, {%0, %1, %2, %3};");
#define DOUBLES(instruction)                                                                                   \
  "{ .reg .b64 a<2>, b<2>, c<4>; mov.b64 a0, {%8, %9}; mov.b64 a1, {%10, %11}; mov.b64 b0, {%12, %13};"         \
  "mov.b64 b1, {%14, %15}; mov.b64 c0, {%0, %1}; mov.b64 c1, {%2, %3}; mov.b64 c2, {%4, %5}; mov.b64 c3, {%6, %7};" instruction \
  "mov.b64 {%0, %1}, c0; mov.b64 {%2, %3}, c1; mov.b64 {%4, %5}, c2; mov.b64 {%6, %7}, c3; }"
constexpr Format upper_f64{32, 11, 20};
PRODUCT(mma_m16n8k8_f64, upper_f64, upper_f64, upper_f64,
        DOUBLES("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {c0, c1, c2, c3}, {a0, a1, b1, b0}, {b0, b1}, {c0, c1, c2, c3};"));
PRODUCT(mma_m8n8k4_f64_down, upper_f64, upper_f64, upper_f64,
        DOUBLES("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64.rm {c0, c1}, {a0}, {b0}, {c0, c1};"));

int main() {
  for (const auto product : products) product();
}
