#include "tests/libraries/rig.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <utility>

namespace {

struct Format {
  int exponent_bits, fraction_bits;
};

Format format_of(Type type) {
  return type == F16 ? Format{5, 10} : type == BF16 ? Format{8, 7} : type == E4M3 ? Format{4, 3} : Format{5, 2};
}

/// Rounds to the nearest, and ties to even. The types of 8 bits saturate.
std::uint64_t encoded(double value, Type type) {
  if (std::isnan(value)) return ~std::uint64_t{0};
  if (type == F64) return std::bit_cast<std::uint64_t>(value);
  if (type == F32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == S8 || type == S32) return static_cast<std::int64_t>(value);
  const auto [exponent_bits, fraction_bits] = format_of(type);
  const double size = std::min(std::abs(value), type == E4M3 ? 448 : type == E5M2 ? 57344 : HUGE_VAL);
  const int least = 2 - (1 << (exponent_bits - 1)), exponent = std::max(std::ilogb(size), least);
  const std::uint64_t bits =
      std::llrint(std::ldexp(size, fraction_bits - exponent)) + ((exponent - least) << fraction_bits);
  return bits | std::uint64_t{value < 0} << (exponent_bits + fraction_bits);
}

double decoded(std::uint64_t bits, Type type) {
  if (type == F64) return std::bit_cast<double>(bits);
  if (type == F32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == S8 || type == S32) return type == S8 ? static_cast<std::int8_t>(bits) : static_cast<std::int32_t>(bits);
  const auto [exponent_bits, fraction_bits] = format_of(type);
  const int field = static_cast<int>(bits >> fraction_bits) % (1 << exponent_bits),
            least = 2 - (1 << (exponent_bits - 1));
  const int whole = static_cast<int>(bits) % (1 << fraction_bits) + (field == 0 ? 0 : 1 << fraction_bits);
  const double size = std::ldexp(whole, std::max(field, 1) - 1 + least - fraction_bits);
  return bits >> (exponent_bits + fraction_bits) != 0 ? -size : size;
}

std::map<void*, std::string> kernel_names;
std::vector<std::string> launches;

template <class Function>
Function* next_function(Function&, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// These stand between the stand-ins and the driver, to see the kernels. KEEP_PTX_IN names a folder for their texts.

extern "C" int cuLibraryLoadData(void** library, const char* ptx, void*, void*, unsigned, void*, void*, unsigned) {
  static int count = 0;
  if (const char* folder = std::getenv("KEEP_PTX_IN"))
    std::ofstream{std::string{folder} + '/' + std::to_string(count++) + ".ptx"} << ptx;
  return next_function(cuLibraryLoadData, __func__)(library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

extern "C" int cuLibraryGetKernel(void** kernel, void* library, const char* name) {
  const int status = next_function(cuLibraryGetKernel, __func__)(kernel, library, name);
  kernel_names[*kernel] = name;
  return status;
}

extern "C" int cuLaunchKernel(void* kernel, unsigned x, unsigned y, unsigned z, unsigned threads_x, unsigned threads_y,
                              unsigned threads_z, unsigned shared, void* stream, void** arguments, void** extra) {
  launches.push_back(kernel_names[kernel]);
  return next_function(cuLaunchKernel, __func__)(kernel, x, y, z, threads_x, threads_y, threads_z, shared, stream,
                                                 arguments, extra);
}

std::vector<std::string> launched_kernels() { return std::exchange(launches, {}); }

int architecture() {
  int major = 0, minor = 0;
  cuDeviceGetAttribute(&major, 75, 0);
  cuDeviceGetAttribute(&minor, 76, 0);
  return 10 * major + minor;
}

bool gpu_has(Type type) { return architecture() >= (type == E4M3 || type == E5M2 ? 89 : type == BF16 ? 80 : 0); }
int size_of(Type type) {
  return type == F64 ? 8 : type == F32 || type == S32 ? 4 : type == F16 || type == BF16 ? 2 : 1;
}

Elements small_numbers(unsigned seed) {
  return [seed](int row, int column, int batch) {
    const unsigned mixed = (row * 7919U + column * 104729U + batch * 1299709U + seed) * 2654435761U;
    return static_cast<int>(((mixed ^ mixed >> 15) * 2246822519U >> 16) % 7) - 3;
  };
}

Elements constant(double value) {
  return [value](int, int, int) { return value; };
}

Elements transposed(const Elements& elements, bool indeed) {
  if (!indeed) return elements;
  return [elements](int row, int column, int batch) { return elements(column, row, batch); };
}

Elements product_of(const Elements& a, const Elements& b, int depth) {
  using Lines = std::map<std::pair<int, int>, std::vector<double>>;
  return [=, rows = Lines{}, columns = Lines{}](int row, int column, int batch) mutable {
    std::vector<double>&left = rows[{row, batch}], &right = columns[{column, batch}];
    while (std::ssize(left) < depth) left.push_back(a(row, static_cast<int>(left.size()), batch));
    while (std::ssize(right) < depth) right.push_back(b(static_cast<int>(right.size()), column, batch));
    double sum = 0;
    for (int k = 0; k < depth; ++k) sum += left[k] * right[k];
    return sum;
  };
}

Matrix::Matrix(int row_count, int column_count, const Storage& how, const Elements& elements)
    : rows(row_count),
      columns(column_count),
      storage(how),
      leading(std::max(1, (how.by_rows ? columns : rows) + how.padding)),
      batch_stride(static_cast<long long>(leading) * (how.by_rows ? rows : columns)) {
  const std::vector<std::uint8_t> image = image_of(elements);
  EXPECT_EQ(cuMemAlloc_v2(&allocation_, image.size()), 0);
  cuMemcpyHtoD_v2(allocation_, image.data(), image.size());
  address = allocation_ + static_cast<Address>(how.offset) * size_of(how.type);
  const int order = how.by_rows;
  cublasLtMatrixLayoutCreate(&layout, how.type, rows, columns, leading);
  cublasLtMatrixLayoutSetAttribute(layout, OfLayout::Order, &order, sizeof order);
  cublasLtMatrixLayoutSetAttribute(layout, OfLayout::Batches, &how.batches, sizeof how.batches);
  cublasLtMatrixLayoutSetAttribute(layout, OfLayout::BatchStride, &batch_stride, sizeof batch_stride);
}

Matrix::~Matrix() {
  cublasLtMatrixLayoutDestroy(layout);
  cuMemFree_v2(allocation_);
}

const void* Matrix::pointer() const { return std::bit_cast<const void*>(address); }

std::vector<std::uint8_t> Matrix::image_of(const Elements& elements) const {
  const std::size_t size = size_of(storage.type);
  std::vector<std::uint8_t> image(std::max(1LL, storage.offset + batch_stride * storage.batches) * size, 0xff);
  for (int batch = 0; batch < storage.batches; ++batch) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const int index = storage.by_rows ? row * leading + column : column * leading + row;
        const std::uint64_t bits = encoded(elements(row, column, batch), storage.type);
        std::memcpy(&image[(storage.offset + batch * batch_stride + index) * size], &bits, size);
      }
    }
  }
  return image;
}

testing::AssertionResult Matrix::holds(const Elements& expected, double tolerance) const {
  const std::vector<std::uint8_t> wanted = image_of(expected);
  std::vector<std::uint8_t> found(wanted.size());
  if (cuCtxSynchronize() != 0 || cuMemcpyDtoH_v2(found.data(), allocation_, found.size()) != 0)
    return testing::AssertionFailure() << "a kernel has failed";
  const std::size_t size = size_of(storage.type);
  for (std::size_t place = 0; place < wanted.size(); place += size) {
    std::uint64_t right = 0, actual = 0;
    std::memcpy(&right, &wanted[place], size);
    std::memcpy(&actual, &found[place], size);
    if (right == actual || std::abs(decoded(right, storage.type) - decoded(actual, storage.type)) <= tolerance)
      continue;
    const long long index = static_cast<long long>(place / size) - storage.offset;
    return testing::AssertionFailure() << "element " << index % leading << " of line " << index / leading << " is "
                                       << decoded(actual, storage.type) << ", not " << decoded(right, storage.type);
  }
  return testing::AssertionSuccess();
}

void BlasTest::SetUp() {
  ASSERT_EQ(cublasCreate_v2(&handle), Success);
  launched_kernels();
}

void BlasTest::TearDown() { EXPECT_EQ(cublasDestroy_v2(handle), Success); }
