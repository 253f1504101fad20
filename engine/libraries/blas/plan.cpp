#include "engine/libraries/blas/plan.h"

#include <algorithm>
#include <cmath>

namespace warpsight::libraries::blas {
namespace {

struct Algorithm {
  Method method;
  int rows, columns;
  int depth;  ///< The bytes of k in a step.
  int warps_down, warps_across, most_stages, blocks_per_sm;
  double efficiency;  ///< The share of its unit's peak that its main loop reaches.
};

/// The efficiencies are from the simulated H100, with two SMs and every tile full.
constexpr Algorithm algorithms[] = {
    {Method::Warpgroup, 128, 256, box_row_bytes, 8, 1, 4, 1, 0.97},
    {Method::Warpgroup, 128, 192, box_row_bytes, 8, 1, 5, 1, 0.97},
    {Method::Warpgroup, 128, 128, box_row_bytes, 8, 1, 6, 1, 0.97},
    {Method::Warpgroup, 128, 64, box_row_bytes, 8, 1, 8, 1, 0.85},
    {Method::Warpgroup, 64, 128, box_row_bytes, 4, 1, 8, 1, 0.86},
    {Method::Warpgroup, 64, 64, box_row_bytes, 4, 1, 8, 1, 0.68},
    {Method::Warpgroup, 64, 32, box_row_bytes, 4, 1, 12, 1, 0.32},
    {Method::Mma, 128, 128, 64, 2, 2, 4, 2, 0.43},
    {Method::Mma, 64, 128, 128, 2, 2, 3, 2, 0.37},
    {Method::Mma, 64, 64, 128, 2, 2, 3, 3, 0.29},
    {Method::Mma, 32, 64, 128, 2, 2, 4, 3, 0.20},
    {Method::Mma, 16, 64, 128, 1, 4, 5, 3, 0.13},
    {Method::Scalar, 128, 128, 64, 4, 1, 3, 2, 0.73},
    {Method::Scalar, 64, 128, 64, 2, 2, 3, 3, 0.69},
    {Method::Scalar, 64, 64, 128, 2, 2, 3, 4, 0.65},
    {Method::Scalar, 32, 64, 128, 2, 2, 3, 4, 0.59},
    {Method::Scalar, 32, 32, 128, 2, 2, 4, 4, 0.49},
    {Method::Scalar, 16, 64, 128, 1, 4, 4, 4, 0.46},
    {Method::Scalar, 8, 64, 128, 1, 4, 5, 4, 0.34},
    // Here the columns count runs of neighbours, and the depth is the loads that a thread has under way.
    {Method::Vector, 1, 32, 4, 1, 8, 1, 4, 1},
    {Method::Vector, 1, 8, 4, 1, 8, 1, 4, 1},
    {Method::Vector, 1, 2, 4, 1, 8, 1, 4, 1},
    {Method::Vector, 1, 1, 4, 1, 8, 1, 4, 1},
};

// An H100's figures, in its SMs' cycles. They rank the plans well enough on the other GPUs.
constexpr double memory_latency = 900, launch_cycles = 3500;
constexpr double bytes_to_one_sm = 60, bytes_from_one_sm = 28;
constexpr double dram_bytes_for_each_sm = 11.5, l2_bytes_for_each_sm = 42, written_bytes_for_each_sm = 16;
constexpr int most_splits = 64;

bool has_tensor_cores_for(const Problem& problem, const Form& form) {
  const Layout &a = form.layouts[A], &b = form.layouts[B];
  if (a.type == Element::F64 || (a.type == Element::F32 && !problem.allows_tf32)) return false;
  if (a.type == Element::S8 && problem.sum != Element::S32) return false;
  if (bytes_of(a.type) == 1 && !(a.by_rows() && b.by_rows())) return false;
  return form.architecture >= (a.type == Element::F16 ? 75 : 80);
}

bool suits_tensor_map(const Problem& problem, const Form& form, Role role) {
  const Array& array = problem.arrays[role];
  const Layout& layout = form.layouts[role];
  const std::int64_t along = layout.by_rows() ? array.column : array.row,
                     across = layout.by_rows() ? array.row : array.column;
  const int bytes = bytes_of(array.type);
  return !array.indirect && along == 1 && across > 0 && array.batch >= 0 && array.batch < (std::int64_t{1} << 36) &&
         (array.address | (across | array.batch) * bytes) % 16 == 0 && (layout.by_rows() || bytes == 2);
}

/// The warps then keep the epilogue's inputs in a few registers, so each must be a vector or a scalar.
bool can_store_by_tma(const Problem& problem, const Form& form) {
  const Layout& result = form.layouts[D];
  const int bytes = bytes_of(result.type);
  const auto is_matrix = [](const Layout& layout) {
    return layout.row != Stride::Zero && layout.column != Stride::Zero;
  };
  return bytes > 1 && result.width * bytes == 16 && form.tile.columns * bytes % box_row_bytes == 0 &&
         form.tile.columns * bytes <= 512 && suits_tensor_map(problem, form, D) &&
         (problem.arrays[D].batch > 0 || problem.batches == 1) && !problem.has(Auxiliary) && !problem.has(Largest) &&
         std::none_of(form.layouts.begin() + C, form.layouts.end(), is_matrix);
}

/// Completes `form`, and says whether the algorithm can compute the problem.
bool fit(Form& form, const Algorithm& algorithm, const Problem& problem, const Gpu& gpu) {
  const Layout& b = form.layouts[B];
  const int bytes = bytes_of(b.type);
  Tile& tile = form.tile;
  form.method = algorithm.method;
  tile = {algorithm.rows,         algorithm.columns,     algorithm.depth / bytes, algorithm.warps_down,
          algorithm.warps_across, algorithm.most_stages, algorithm.blocks_per_sm};
  switch (algorithm.method) {
    case Method::Vector:
      tile.columns *= b.by_rows() ? 1 : b.width;
      tile.depth = tile.threads() / algorithm.columns * algorithm.depth * (b.by_rows() ? b.width : 1);
      return problem.rows == 1 && (b.by_rows() || algorithm.columns >= 8);
    case Method::Warpgroup:
      form.promotes = is_fp8(b.type) && !problem.allows_short_sums;
      if (gpu.architecture != 90 || b.type == Element::S8 || !has_tensor_cores_for(problem, form) ||
          !suits_tensor_map(problem, form, A) || !suits_tensor_map(problem, form, B) ||
          (!b.by_rows() && tile.columns < tile.depth) || (form.promotes && tile.columns > 128))
        return false;
      form.stores_by_tma = can_store_by_tma(problem, form);
      break;
    case Method::Mma:
      if (!has_tensor_cores_for(problem, form)) return false;
      break;
    default:
      tile.depth = algorithm.depth / std::max(bytes, 4);
      if (problem.sum == Element::F64 && tile.rows * tile.columns > 64 * 128) return false;
      if (problem.sum == Element::F64) tile.blocks_per_sm = 2;
  }
  // Without cp.async, a thread holds its share of a stage in registers, beside its sums and operands.
  const int width = std::min(form.layouts[A].width, b.width);
  const int copies = (tile.rows + tile.columns) * tile.depth / (width * tile.threads());
  if (algorithm.method != Method::Warpgroup && (gpu.architecture < 80 || width * bytes < 4)) {
    const int needed = tile.rows * tile.columns / tile.threads() * bytes_of(form.sum) / 4 +
                       copies * std::max(1, width * bytes / 4) + 72;
    if (needed > 255) return false;
    tile.blocks_per_sm = std::min(tile.blocks_per_sm, 65536 / (needed * tile.threads()));
  }
  constexpr int reserved = 1024;
  if (gpu.architecture < 80) tile.stages = 2;
  const auto blocks_that_fit = [&] { return gpu.shared_per_sm / (shared_bytes_of(form) + reserved); };
  while (tile.stages > 2 &&
         (blocks_that_fit() < std::min(tile.blocks_per_sm, 2) || shared_bytes_of(form) > gpu.shared_per_block))
    --tile.stages;
  tile.blocks_per_sm = std::clamp(blocks_that_fit(), 1, tile.blocks_per_sm);
  return shared_bytes_of(form) <= gpu.shared_per_block;
}

/// Of one SM, in multiply-adds a cycle.
double peak_rate(const Form& form) {
  if (form.method == Method::Scalar || form.method == Method::Vector) return form.sum == Element::F32 ? 128 : 64;
  return (form.architecture >= 90 ? 4096.0 : 2048.0) / bytes_of(form.layouts[B].type);
}

/// The busiest SM's time, as the slowest of its arithmetic, its loads and their latency, and then its stores.
double estimate(const Plan& plan, const Algorithm& algorithm, const Problem& problem, const Gpu& gpu) {
  const Form& form = plan.form;
  const Tile& tile = form.tile;
  const auto real = [](std::int64_t number) { return static_cast<double>(number); };
  const double bytes = bytes_of(form.layouts[B].type), sms = gpu.sms, splits = plan.splits;
  const double rows = real(problem.rows), columns = real(problem.columns), batches = real(problem.batches);
  const double works = std::ceil(rows / tile.rows) * std::ceil(columns / tile.columns) * batches * splits;
  const double on_sm = std::ceil(works / sms), together = std::min<double>(on_sm, tile.blocks_per_sm);
  const double rounds = std::ceil(on_sm / together), steps = real(divided_up(plan.split_depth, tile.depth));
  const double tile_rows = std::min<double>(rows, tile.rows), tile_columns = std::min<double>(columns, tile.columns);

  const double arithmetic = real(tile.rows * tile.columns) * tile.depth / (peak_rate(form) * algorithm.efficiency);
  const double step_bytes = (tile_rows + tile_columns) * std::min<double>(tile.depth, real(plan.split_depth)) * bytes;
  const double feed = step_bytes / std::min(bytes_to_one_sm, l2_bytes_for_each_sm * sms * on_sm / works);
  const double latency = memory_latency / std::max(tile.stages - 1, 1) / together;
  const double loop = on_sm * steps * std::max({arithmetic, feed, latency});
  const double dram = (rows + columns) * real(problem.depth) * bytes * batches / (dram_bytes_for_each_sm * sms);

  const double result_bytes = plan.splits > 1 ? bytes_of(form.sum) : bytes_of(form.layouts[D].type);
  const double drain = std::min(bytes_from_one_sm, written_bytes_for_each_sm * sms * on_sm / works);
  const double store = tile_rows * tile_columns * result_bytes / drain;
  const double stores = store * (form.stores_by_tma ? 1 + (on_sm - 1) / 2 : on_sm);
  const double starts = memory_latency * (form.method == Method::Warpgroup ? 1.5 : rounds / together + 0.5);
  const double second_launch = plan.splits == 1
                                   ? 0
                                   : launch_cycles + memory_latency * std::ceil(splits / 8) +
                                         static_cast<double>(plan.workspace_bytes) / (written_bytes_for_each_sm * sms);
  // A little of the hidden time counts, so that of two plans which wait for DRAM the lighter wins.
  return std::max(loop, dram) + std::min(loop, dram) / 8 + stores + starts + second_launch;
}

}  // namespace

int algorithm_count() { return std::size(algorithms); }

Problem partial_sums_of(const Problem& problem, Address workspace) {
  Problem partial{.rows = problem.rows,
                  .columns = problem.columns,
                  .depth = problem.depth,
                  .batches = problem.batches,
                  .arrays = {problem.arrays[A], problem.arrays[B]},
                  .sum = problem.sum,
                  .allows_tf32 = problem.allows_tf32,
                  .allows_short_sums = problem.allows_short_sums};
  partial.arrays[D] = {problem.sum, workspace, problem.columns, 1, problem.rows * problem.columns};
  return partial;
}

std::optional<Plan> plan_product(const Problem& problem, const Gpu& gpu, std::size_t workspace_bytes, Choice choice) {
  const Form whole = problem.form(gpu.architecture);
  const Problem partial = partial_sums_of(problem, 0);
  Form of_parts = partial.form(gpu.architecture);
  of_parts.splits = true;
  const bool uses_tensor_cores = has_tensor_cores_for(problem, whole);
  const double bytes_of_split = static_cast<double>(problem.rows) * static_cast<double>(problem.columns) *
                                static_cast<double>(problem.batches) * bytes_of(problem.sum);
  std::optional<Plan> best;
  for (int number = 1; number <= algorithm_count(); ++number) {
    const Algorithm& algorithm = algorithms[number - 1];
    const bool is_wanted = choice.algorithm != 0 ? number == choice.algorithm
                           : problem.rows == 1   ? algorithm.method == Method::Vector
                                                 : uses_tensor_cores == (algorithm.method != Method::Scalar);
    Form unsplit = whole, split = of_parts;
    if (!is_wanted || !fit(unsplit, algorithm, problem, gpu)) continue;
    const bool can_split = fit(split, algorithm, partial, gpu);
    const std::int64_t steps = divided_up(problem.depth, unsplit.tile.depth);
    const int fewest = std::max(choice.splits, 1), most = choice.splits > 0 ? choice.splits : most_splits;
    for (std::int64_t wanted = fewest; wanted <= most; wanted += 1 + wanted / 8) {
      Plan plan;
      plan.split_depth = divided_up(steps, wanted) * unsplit.tile.depth;
      plan.splits = static_cast<int>(divided_up(problem.depth, plan.split_depth));
      if (plan.splits > 1 && (!can_split || plan.splits * bytes_of_split > static_cast<double>(workspace_bytes))) break;
      plan.form = plan.splits > 1 ? split : unsplit;
      plan.workspace_bytes = plan.splits > 1 ? static_cast<std::size_t>(plan.splits * bytes_of_split) : 0;
      if (plan.splits == 1) plan.split_depth = problem.depth;
      plan.cycles = estimate(plan, algorithm, problem, gpu);
      if (!best || plan.cycles < best->cycles) best = plan;
      if (wanted >= steps) break;
    }
  }
  return best;
}

}  // namespace warpsight::libraries::blas
