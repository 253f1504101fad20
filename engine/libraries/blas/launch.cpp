#include "engine/libraries/blas/launch.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <mutex>

namespace warpsight::libraries::blas {
namespace {

struct LoadedKernel {
  void* handle = nullptr;
  int threads = 0, shared_bytes = 0;
};

/// Keeps a pair of launches together. Threads may share a handle, and so its stream and workspace.
std::mutex workspace_mutex;

/// A kernel is written when it is first needed. As part of a library, it serves every context.
LoadedKernel kernel_for(const Form& form, int device) {
  static std::mutex mutex;
  static auto& kernels = *new std::map<std::pair<int, Form>, LoadedKernel>;
  const std::lock_guard lock{mutex};
  if (const auto found = kernels.find({device, form}); found != kernels.end()) return found->second;
  note(
      "cuBLAS is Warpsight's stand-in: the kernels named stand_in::... are our own, so their time is not that of "
      "NVIDIA's");
  const KernelText text = write_kernel(form);
  LoadedKernel kernel{nullptr, text.threads, text.shared_bytes};
  void* library = nullptr;
  check(cuLibraryLoadData(&library, text.ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0), Status::InternalError);
  check(cuLibraryGetKernel(&kernel.handle, library, text.name.c_str()), Status::InternalError);
  constexpr int most_dynamic_shared_bytes = 8;
  check(cuKernelSetAttribute(most_dynamic_shared_bytes, text.shared_bytes, kernel.handle, device));
  return kernels[{device, form}] = kernel;
}

std::uint64_t factor_bits(double factor, Element sum) {
  if (sum == Element::F64) return std::bit_cast<std::uint64_t>(factor);
  if (sum == Element::F32) return std::bit_cast<std::uint32_t>(static_cast<float>(factor));
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(factor));
}

Arguments arguments_for(const Problem& problem, const Tile& tile, int splits = 1) {
  const auto narrow = [](std::int64_t number) { return static_cast<std::int32_t>(number); };
  const std::int64_t down = divided_up(problem.rows, tile.rows), across = divided_up(problem.columns, tile.columns);
  if (down * across > std::numeric_limits<std::int32_t>::max() / 2 / splits / problem.batches)
    refuse("a result of more than 2^30 tiles");
  // The blocks that run together then share the most of A and B.
  const bool rows_first = problem.is_product() && problem.rows <= problem.columns;
  Arguments arguments{.rows = narrow(problem.rows),
                      .columns = narrow(problem.columns),
                      .depth = narrow(problem.depth),
                      .works = narrow(down * across * splits * problem.batches),
                      .rows_first = rows_first,
                      .line = Divider::by(narrow(rows_first ? down : across)),
                      .tiles = Divider::by(narrow(down * across)),
                      .splits = Divider::by(splits),
                      .alpha = factor_bits(problem.alpha, problem.sum),
                      .beta = factor_bits(problem.beta, problem.sum)};
  for (int role = 0; role < roles; ++role) {
    const Array& array = problem.arrays[role];
    const int bytes = bytes_of(array.type);
    arguments.arrays[role] = {array.address, array.batch * bytes, narrow(array.row * bytes),
                              narrow(array.column * bytes)};
  }
  return arguments;
}

/// `lines` of the array make a box. D is copied as it is, and a factor in fp32 is rounded to tf32.
TensorMap tensor_map_of(const Problem& problem, const Form& form, Role role, std::uint32_t lines,
                        std::int64_t batches) {
  constexpr int tf32_type = 11, swizzle_128 = 3, promote_256 = 3;
  const Array& array = problem.arrays[role];
  const bool by_rows = form.layouts[role].by_rows();
  const std::uint64_t rows = role == B ? problem.columns : problem.rows,
                      columns = role == D ? problem.columns : problem.depth;
  const std::uint32_t bytes = bytes_of(array.type), across = box_row_bytes / bytes;
  const std::uint64_t pitch = (by_rows ? array.row : array.column) * bytes;
  const std::uint64_t sizes[] = {by_rows ? columns : rows, by_rows ? rows : columns,
                                 array.batch == 0 ? 1 : static_cast<std::uint64_t>(batches)};
  const std::uint64_t strides[] = {pitch, sizes[2] == 1 ? pitch * sizes[1] : array.batch * bytes};
  const std::uint32_t box[] = {across, by_rows ? lines : across, 1}, element_strides[] = {1, 1, 1};
  const int type = bytes == 4 && role != D ? tf32_type : std::countr_zero(bytes);
  TensorMap map{};
  check(cuTensorMapEncodeTiled(&map, type, 3, array.address, sizes, strides, box, element_strides, 0, swizzle_128,
                               role == D ? 0 : promote_256, 0),
        Status::InternalError);
  return map;
}

void launch(const Form& form, Arguments arguments, int blocks, const Queue& queue, TensorMap* maps = nullptr) {
  const LoadedKernel kernel = kernel_for(form, queue.gpu.device);
  void* parameters[] = {&arguments, maps};
  check(cuLaunchKernel(kernel.handle, blocks, 1, 1, kernel.threads, 1, 1, kernel.shared_bytes, queue.stream, parameters,
                       nullptr));
}

/// A has `parts`, which lie `part_stride` elements apart.
void combine(const Problem& problem, const Queue& queue, int parts = 1, std::int64_t part_stride = 0) {
  Form form = problem.form(queue.gpu.architecture);
  const int width = form.layouts[D].width, threads = form.tile.threads();
  // Where A is read across its lines, several rows use each sector of it.
  const bool is_narrow = problem.rows > 1 && (problem.columns <= 32L * width || !form.layouts[A].by_rows());
  const int threads_across = !is_narrow ? threads : problem.columns <= 8L * width ? 8 : 32;
  form.tile.rows = threads / threads_across;
  form.tile.columns = threads_across * width;
  form.tile.depth = std::min<int>(std::bit_ceil<unsigned>(parts), 8);
  Arguments arguments = arguments_for(problem, form.tile);
  arguments.parts = parts;
  arguments.part_stride = part_stride * bytes_of(problem.sum);
  launch(form, arguments, arguments.works, queue);
}

void multiply(const Problem& problem, const Plan& plan, const Queue& queue) {
  const Form& form = plan.form;
  Arguments arguments = arguments_for(problem, form.tile, plan.splits);
  arguments.split_depth = static_cast<std::int32_t>(plan.split_depth);
  if (form.method != Method::Warpgroup) return launch(form, arguments, arguments.works, queue);
  std::array maps{
      tensor_map_of(problem, form, A, form.tile.rows, problem.batches),
      tensor_map_of(problem, form, B, form.tile.columns, problem.batches),
      form.stores_by_tma ? tensor_map_of(problem, form, D, 16, problem.batches * plan.splits) : TensorMap{}};
  launch(form, arguments, std::min(arguments.works, queue.gpu.sms * form.tile.blocks_per_sm), queue, maps.data());
}

}  // namespace

Gpu current_gpu() {
  Gpu gpu;
  check(enter_context(), Status::NotInitialized);
  check(cuCtxGetDevice(&gpu.device), Status::NotInitialized);
  const auto attribute = [&](DeviceAttribute which) {
    int value = 0;
    check(cuDeviceGetAttribute(&value, which, gpu.device), Status::NotInitialized);
    return value;
  };
  if (warpsight_architecture != nullptr) {
    check(warpsight_architecture(&gpu.architecture), Status::NotInitialized);
  } else {
    gpu.architecture = 10 * attribute(DeviceAttribute::Major) + attribute(DeviceAttribute::Minor);
  }
  gpu.sms = attribute(DeviceAttribute::SmCount);
  gpu.shared_per_sm = attribute(DeviceAttribute::SharedPerSm);
  gpu.shared_per_block = attribute(DeviceAttribute::SharedPerBlock);
  return gpu;
}

void compute(const Problem& given, const Queue& queue, Choice choice) {
  given.check_types(queue.gpu.architecture);
  if (given.is_empty()) return;
  Problem problem = given.normalized();
  for (const Array& array : problem.arrays)
    require(array.type == Element::None || (array.address != 0 && array.address % bytes_of(array.type) == 0));
  check(enter_context(), Status::NotInitialized);
  if (problem.has(Largest)) check(cuMemsetD32Async(problem.arrays[Largest].address, 0, 1, queue.stream));
  if (!problem.is_product()) return combine(problem, queue);

  const std::optional<Plan> plan = plan_product(problem, queue.gpu, queue.workspace.bytes, choice);
  require(plan.has_value(), Status::NotSupported);
  if (plan->splits == 1) return multiply(problem, *plan, queue);

  const std::lock_guard lock{workspace_mutex};
  const Problem partial = partial_sums_of(problem, queue.workspace.address);
  multiply(partial, *plan, queue);

  const Array& sums = partial.arrays[D];
  problem.arrays[A] = {sums.type, sums.address, sums.row, sums.column, sums.batch * plan->splits};
  problem.arrays[B] = {};
  combine(problem, queue, plan->splits, sums.batch);
}

void measure(Method method, const Array& vector, std::int64_t count, const Array& result, const Queue& queue) {
  check(enter_context(), Status::NotInitialized);
  const Problem checked = Problem{.columns = count, .arrays = {vector}}.normalized();
  Problem problem{.depth = count, .arrays = {checked.arrays[A], {}, result}};
  const auto run = [&](std::int64_t blocks, bool merges) {
    Form form{.method = method, .architecture = queue.gpu.architecture, .splits = blocks > 1, .merges = merges};
    form.tile.depth = 4 * form.tile.threads();
    form.layouts[A] = {problem.arrays[A].type, Stride::Zero, Stride::Any};
    form.layouts[D] = {result.type};
    launch(form, arguments_for(problem, form.tile), static_cast<int>(blocks), queue);
  };
  constexpr int least_for_a_block = 4096;
  const auto room = static_cast<std::int64_t>(queue.workspace.bytes / measure_state_bytes);
  const std::int64_t blocks = std::min({count / least_for_a_block, std::int64_t{4} * queue.gpu.sms, room});
  if (blocks <= 1) return run(1, false);
  const std::lock_guard lock{workspace_mutex};
  problem.arrays[D].address = queue.workspace.address;
  run(blocks, false);
  problem.arrays = {Array{vector.type, queue.workspace.address}, {}, result};
  problem.depth = blocks;
  run(1, true);
}

}  // namespace warpsight::libraries::blas
