// cuBLASLt's product, its choice of an algorithm, and its sum of matrices. Its handle is cuBLAS's, since programs may
// pass one for the other.

#include "engine/libraries/blas/descriptors.h"
#include "engine/libraries/blas/handle.h"

namespace warpsight::libraries::blas {

struct HeuristicResult {
  MatmulAlgorithm algorithm;
  std::size_t workspace_bytes = 0;
  Status state = Status::Success;
  float waves = 1;
  std::array<int, 4> reserved{};
};

namespace {

/// A matrix after its operation.
struct Operand {
  Operand(const MatrixLayout* given, Address address, Operation operation) {
    const MatrixLayout& layout = need(given);
    const bool by_rows = layout.order == MatrixLayout::ByRows, turned = is_transposed(operation);
    if (!by_rows && layout.order != MatrixLayout::ByColumns) refuse("cuBLASLt's tiled orders, such as COL32");
    rows = static_cast<std::int64_t>(turned ? layout.columns : layout.rows);
    columns = static_cast<std::int64_t>(turned ? layout.rows : layout.columns);
    batches = layout.batches;
    const bool has_one_line = (by_rows ? layout.rows : layout.columns) <= 1;
    const bool lines_fit = layout.leading >= (by_rows != turned ? columns : rows);
    require(rows >= 0 && columns >= 0 && batches >= 0 && (lines_fit || has_one_line || layout.leading == 0));
    array =
        Array{element_of(layout.type), address, 1, layout.leading, layout.batch_stride, layout.is_list != 0}.transposed(
            by_rows != turned);
  }

  /// One matrix may serve all batches.
  Array of_shape(std::int64_t wanted_rows, std::int64_t wanted_columns, std::int64_t wanted_batches) const {
    require(rows == wanted_rows && columns == wanted_columns);
    require(batches == wanted_batches || (batches == 1 && !array.indirect));
    Array result = array;
    if (batches == 1) result.batch = 0;
    return result;
  }

  Array array;
  std::int64_t rows, columns, batches;
};

/// Of A, B, C and D.
struct MatmulOperands {
  std::array<const MatrixLayout*, 4> layouts;
  std::array<Address, 4> addresses;
};

void add_epilogue(Problem& problem, const MatmulDescription& description) {
  const std::uint32_t flags = description.epilogue, activation = flags & ~(WithBias | Unchanged);
  if (activation != 0 && activation != WithRelu && (activation & ~WithAuxiliary) != WithGelu)
    refuse("cublasLtEpilogue_t " + std::to_string(flags) + " (a gradient, or ReLU's mask)");
  problem.activation = activation == 0          ? Activation::None
                       : activation == WithRelu ? Activation::Relu
                                                : Activation::Gelu;
  const Array result = problem.arrays[D];
  const auto type_or = [](DataType type, Element usual) {
    return type == MatmulDescription::like_result ? usual : element_of(type);
  };
  if ((flags & WithBias) != 0) {
    const bool is_narrow = is_fp8(result.type) || (is_fp8(problem.arrays[A].type) && result.type == Element::F32);
    const Element for_fp8 = problem.arrays[C].type == Element::F16 ? Element::F16 : Element::BF16;
    problem.arrays[Bias] = {type_or(description.bias_type, is_narrow ? for_fp8 : result.type), description.bias, 1, 0,
                            description.bias_stride};
  }
  if ((flags & WithAuxiliary) != 0) {
    if (description.auxiliary_scale != 0 || description.auxiliary_largest != 0) refuse("a scaled auxiliary result");
    problem.arrays[Auxiliary] = {type_or(description.auxiliary_type, result.type), description.auxiliary, 1,
                                 description.auxiliary_leading, description.auxiliary_stride};
  }
  if (description.largest != 0) problem.arrays[Largest] = {Element::F32, description.largest};
}

void add_scales(Problem& problem, const MatmulDescription& description) {
  for (std::size_t index = 0; index < description.scale_modes.size(); ++index) {
    const MatmulDescription::ScaleMode mode = description.scale_modes[index];
    const bool is_vector = mode == MatmulDescription::OuterVector && index < 2;
    if (!is_vector && mode != MatmulDescription::OneScale) refuse("scales for blocks of a matrix");
    if (index >= description.scales.size() || description.scales[index] == 0) continue;
    const auto role = static_cast<Role>(ScaleA + index);
    if (role == ScaleD && !is_fp8(problem.arrays[D].type)) continue;
    problem.arrays[role] = {Element::F32, description.scales[index], is_vector && role == ScaleA,
                            is_vector && role == ScaleB,
                            !is_vector       ? 0
                            : role == ScaleA ? problem.rows
                                             : problem.columns};
  }
}

Problem problem_of(const MatmulDescription& description, const MatmulOperands& operands) {
  const auto operand = [&](int index, Operation operation) {
    return Operand{operands.layouts[index], operands.addresses[index], operation};
  };
  const Operand a = operand(0, description.of_a), b = operand(1, description.of_b), d = operand(3, Operation::Plain);
  if (description.fill != MatmulDescription::whole_matrix) refuse("a triangular result");
  Problem problem{d.rows, d.columns, a.columns, d.batches};
  problem.arrays = {a.of_shape(d.rows, a.columns, d.batches), b.of_shape(a.columns, d.columns, d.batches).transposed(),
                    d.array};
  if (operands.layouts[2] != nullptr)
    problem.arrays[C] = operand(2, description.of_c).of_shape(d.rows, d.columns, d.batches);
  const Element factor_type = element_of(description.factor_type);
  if (problem.compute_in(description.mode) != factor_type && factor_type != problem.sum)
    refuse("alpha in " + name_of(factor_type) + " with sums in " + name_of(problem.sum));
  problem.allows_short_sums = description.allows_short_sums != 0;
  add_epilogue(problem, description);
  add_scales(problem, description);
  return problem;
}

void add_factors(Problem& problem, const MatmulDescription& description, const void* alpha, const void* beta) {
  using enum PointerMode;
  const PointerMode mode = description.pointer_mode;
  require(mode >= Host && mode <= AlphaVectorBetaHost);
  const Element type = element_of(description.factor_type);
  problem.set_factor(Alpha, alpha, type, mode != Host);
  if (mode != AlphaVectorBetaZero) problem.set_factor(Beta, beta, type, mode == Device || mode == DeviceVectors);
  if (mode >= DeviceVectors) problem.arrays[Alpha].row = 1;
  if (mode == DeviceVectors) problem.arrays[Beta].row = 1;
  if (mode == AlphaVectorBetaHost) problem.arrays[Alpha].batch = description.alpha_stride;
  require(problem.has(C) || problem.beta == 0);
}

Gpu gpu_for(const Handle& handle, const MatmulDescription& description) {
  Gpu gpu = handle.gpu;
  if (description.sm_target > 0) gpu.sms = std::min(gpu.sms, description.sm_target);
  return gpu;
}

Choice choice_of(const MatmulAlgorithm* algorithm) {
  if (algorithm == nullptr) return {};
  require(algorithm->id >= 0 && algorithm->id <= algorithm_count() && algorithm->splits >= 0);
  return {algorithm->id, algorithm->splits};
}

/// The workspace that the product would take, if its matrices are aligned as `preference` promises.
std::size_t workspace_for(const Handle& handle, const MatmulDescription& description,
                          const std::array<const MatrixLayout*, 4>& layouts, const MatmulPreference& preference,
                          Choice choice) {
  const auto& [a, b, c, d] = preference.alignments;
  const Problem given = problem_of(description, {layouts, {a, b, c, d}});
  given.check_types(handle.gpu.architecture);
  const Problem problem = given.normalized();
  if (problem.is_empty() || !problem.is_product()) return 0;
  const std::size_t room = preference.reduction_schemes == 0 ? 0 : preference.workspace_bytes;
  const std::optional<Plan> plan = plan_product(problem, gpu_for(handle, description), room, choice);
  require(plan.has_value(), Status::NotSupported);
  return plan->workspace_bytes;
}

}  // namespace

extern "C" Status cublasCreate_v2(Handle** handle);
extern "C" Status cublasDestroy_v2(Handle* handle);

STAND_IN_API Status cublasLtCreate(Handle** handle) { return cublasCreate_v2(handle); }
STAND_IN_API Status cublasLtDestroy(Handle* handle) { return cublasDestroy_v2(handle); }

STAND_IN_API Status cublasLtMatmul(Handle* handle, const MatmulDescription* description, const void* alpha, Address a,
                                   const MatrixLayout* a_layout, Address b, const MatrixLayout* b_layout,
                                   const void* beta, Address c, const MatrixLayout* c_layout, Address d,
                                   const MatrixLayout* d_layout, const MatmulAlgorithm* algorithm, Address workspace,
                                   std::size_t workspace_bytes, Stream stream) {
  return with_handle(handle, [&](const Handle& self) {
    Problem problem = problem_of(need(description), {{a_layout, b_layout, c_layout, d_layout}, {a, b, c, d}});
    add_factors(problem, *description, alpha, beta);
    const Workspace aligned = Workspace{workspace, workspace == 0 ? 0 : workspace_bytes}.without_first(-workspace % 16);
    compute(problem, {gpu_for(self, *description), stream, aligned}, choice_of(algorithm));
  });
}

/// It offers one algorithm, which leaves the choice to `cublasLtMatmul`. So autotuners have nothing to try.
STAND_IN_API Status cublasLtMatmulAlgoGetHeuristic(Handle* handle, const MatmulDescription* description,
                                                   const MatrixLayout* a, const MatrixLayout* b, const MatrixLayout* c,
                                                   const MatrixLayout* d, const MatmulPreference* preference,
                                                   int wanted, HeuristicResult* results, int* count) {
  return with_handle(handle, [&](const Handle& self) {
    need(count) = 0;
    require(wanted > 0 && results != nullptr);
    const std::size_t bytes = workspace_for(self, need(description), {a, b, c, d}, need(preference), {});
    results[0] = {{}, bytes};
    std::fill(results + 1, results + wanted, HeuristicResult{.state = Status::NotSupported});
    *count = 1;
  });
}

STAND_IN_API Status cublasLtMatmulAlgoCheck(Handle* handle, const MatmulDescription* description, const MatrixLayout* a,
                                            const MatrixLayout* b, const MatrixLayout* c, const MatrixLayout* d,
                                            const MatmulAlgorithm* algorithm, HeuristicResult* result) {
  return with_handle(handle, [&](const Handle& self) {
    const MatmulPreference unlimited{.workspace_bytes = ~std::uint64_t{0}};
    const std::size_t bytes =
        workspace_for(self, need(description), {a, b, c, d}, unlimited, choice_of(&need(algorithm)));
    need(result) = {*algorithm, bytes};
  });
}

/// The arguments that have no name are types. `cublasLtMatmulAlgoCheck` says which algorithms suit a product.
STAND_IN_API Status cublasLtMatmulAlgoGetIds(Handle* handle, int, int, int, int, int, int, int wanted, int* ids,
                                             int* count) {
  return with_handle(handle, [&](const Handle&) {
    require(wanted > 0 && ids != nullptr);
    need(count) = std::min(wanted, algorithm_count());
    for (int index = 0; index < *count; ++index) ids[index] = index + 1;
  });
}

STAND_IN_API Status cublasLtMatmulAlgoInit(Handle* handle, int, int, int, int, int, int, int id,
                                           MatmulAlgorithm* algorithm) {
  return with_handle(handle, [&](const Handle&) {
    require(id >= 0 && id <= algorithm_count());
    need(algorithm) = {id, id == 0 ? 0 : 1};
  });
}

STAND_IN_API Status cublasLtMatrixTransform(Handle* handle, const TransformDescription* description, const void* alpha,
                                            Address a, const MatrixLayout* a_layout, const void* beta, Address b,
                                            const MatrixLayout* b_layout, Address c, const MatrixLayout* c_layout,
                                            Stream stream) {
  return with_handle(handle, [&](const Handle& self) {
    const Operand result{c_layout, c, Operation::Plain};
    const Element type = element_of(need(description).factor_type);
    if (description->pointer_mode > PointerMode::Device) refuse("vectors of factors in cublasLtMatrixTransform");
    if (type != Element::F16 && bytes_of(type) < 4) refuse("factors in " + name_of(type));
    Problem problem{result.rows, result.columns, 0, result.batches};
    problem.sum = type == Element::F16 ? Element::F32 : type;
    problem.arrays[D] = result.array;
    const auto add_term = [&](Role role, const Operand& term, Role factor_role, const void* factor) {
      problem.arrays[role] = term.of_shape(result.rows, result.columns, result.batches);
      problem.set_factor(factor_role, factor, type, description->pointer_mode == PointerMode::Device);
    };
    if (a != 0) add_term(A, {a_layout, a, description->of_a}, Alpha, alpha);
    if (b != 0) add_term(C, {b_layout, b, description->of_b}, Beta, beta);
    compute(problem, {self.gpu, stream});
  });
}

}  // namespace warpsight::libraries::blas
