#include "engine/lower/lower.h"

#include <algorithm>

#include "engine/lower/analysis/graph.h"
#include "engine/lower/back/back.h"
#include "engine/lower/front/translate.h"
#include "engine/lower/passes/passes.h"
#include "support/check.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::lower {
namespace {

/// Far more than any GPU has, so that the launch is what refuses a kernel; this only keeps offsets in range.
constexpr Bytes max_laid_out_bytes = 1_GiB;

void optimize_values(Routine& routine) {
  simplify(routine);
  join_conditions(routine);
  split_preparations(routine);
  hoist_invariants(routine);
  simplify(routine);
  for (const auto rewrite : {aggregate_atomics, unroll_loops}) {
    if (!rewrite(routine)) continue;
    make_values_stable(routine);
    simplify(routine);
  }
  merge_accesses(routine);
  fuse_instructions(routine);
  place_constants(routine);
}

void optimize_instructions(Routine& routine, unsigned registers) {
  predicate_branches(routine);
  use_uniform_datapath(routine);
  surround_bulk_copies(routine);
  reload_in_crowded_loops(routine, registers);
  spill_registers(routine, registers);
  balance_pipes(routine);
  schedule_instructions(routine, registers);
  pad_hazards(routine);
}

void transform(Routine& routine, const ptx::AssemblerOptions& assembler, unsigned registers) {
  const bool optimizes = routine.tables->options.optimize && assembler.optimizes;
  tidy(routine);
  if (optimizes) {
    serialize_products(routine);
    choose_constants(routine);
  }
  make_values_stable(routine);
  remove_dead_code(routine);
  if (assembler.fuses_products && assembler.optimizes) contract_products(routine);
  if (optimizes) optimize_values(routine);
  coalesce_copies(routine);
  tidy(routine);
  if (optimizes) narrow_integers(routine);
  select_instructions(routine);
  if (optimizes) optimize_instructions(routine, registers);
}

/// One more than the highest barrier number. A barrier whose number is in a register may be any of the 16.
std::uint32_t barriers_used(const Routine& routine) {
  constexpr std::uint64_t all = 16;
  std::uint64_t count = 0;
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) {
      if (!node.form->is_barrier() || node.form->has(Modifier::Warp) || node.form->has(Modifier::Cluster)) continue;
      const std::size_t at = node.form->has(Modifier::Red) ? 1 : 0;
      const bool is_known = at < node.args.size() && node.args[at].is_immediate() && node.args[at].bits < all;
      count = std::max(count, is_known ? node.args[at].bits + 1 : all);
    }
  }
  return static_cast<std::uint32_t>(count);
}

/// Returns where dynamic shared memory starts.
std::uint32_t lay_out_shared(std::vector<SharedVariable>& variables, const Location& kernel) {
  Bytes end = 0, dynamic_alignment = 1;
  for (SharedVariable& variable : variables) {
    if (variable.bytes == 0) {
      dynamic_alignment = std::max<Bytes>({dynamic_alignment, variable.alignment, 16});
    } else {
      end = round_up(end, variable.alignment);
      variable.offset = static_cast<std::uint32_t>(end);
      end += variable.bytes;
    }
    if (std::max(end, dynamic_alignment) > max_laid_out_bytes)
      throw InputError(kernel, "the shared variables are too large");
  }
  const auto dynamic = static_cast<std::uint32_t>(round_up(end, dynamic_alignment));
  for (SharedVariable& variable : variables) {
    if (variable.bytes == 0) variable.offset = dynamic;
  }
  return dynamic;
}

}  // namespace

std::vector<Parameter> kernel_parameters(const ptx::Function& kernel) {
  std::vector<Parameter> parameters;
  Bytes end = 0;
  for (const ptx::Declaration& declared : kernel.parameters) {
    const Bytes offset = round_up(end, std::max(declared.alignment, 1U));
    end = offset + declared.bytes;
    if (end > max_laid_out_bytes) throw InputError("the parameters of " + kernel.name + " are too large");
    parameters.push_back({std::string{declared.name}, std::string{declared.type}, static_cast<std::uint32_t>(offset),
                          static_cast<std::uint32_t>(declared.bytes)});
  }
  return parameters;
}

Program lower_kernel(const ptx::Module& module, std::string_view name, const Options& options) {
  const ptx::Function* kernel = module.find_function(name);
  if (!kernel || !kernel->is_kernel || !kernel->defined) {
    throw InputError({module.units.empty() ? "" : module.units.front().name},
                     "there is no kernel " + std::string{name} + did_you_mean(name, module.kernel_names()));
  }
  const ptx::AssemblerOptions& assembler = module.units[kernel->unit].options;
  Program program{.name = kernel->name,
                  .parameters = kernel_parameters(*kernel),
                  .register_limit = register_limit(*kernel),
                  .constant_bytes = static_cast<std::uint32_t>(module.constant_bytes),
                  .caches_loads_in_l1 = isa::modifier_named(assembler.loads.name) == Modifier::Ca,
                  .required_block = kernel->required_block,
                  .max_block = kernel->max_block,
                  .required_cluster = kernel->required_cluster,
                  .max_cluster_blocks = kernel->max_cluster_blocks,
                  .needs_cluster = kernel->needs_cluster,
                  .grid_counts_clusters = kernel->grid_counts_clusters,
                  .not_imitated = assembler.not_imitated};
  if (!program.parameters.empty())
    program.parameter_bytes = program.parameters.back().offset + program.parameters.back().bytes;

  Tables tables{options};
  std::vector<Routine> routines = translate(module, *kernel, tables);
  program.static_shared_bytes = lay_out_shared(tables.shared, {module.units[kernel->unit].name, kernel->line});
  for (const SharedVariable& array : tables.shared)
    program.shared_arrays.push_back({std::string{array.name}, array.offset, static_cast<std::uint32_t>(array.bytes)});
  program.lacking = std::move(tables.lacking);
  for (Routine& routine : routines) {
    transform(routine, module.units[routine.source->unit].options, program.register_limit);
    program.barriers = std::max(program.barriers, barriers_used(routine));
  }
  const CallGraph calls{routines};
  build_frames(routines, calls, program);
  for (Routine& routine : routines) {
    if (program.recursive) select_instructions(routine);
    mark_reconvergence(routine);
  }
  emit_program(routines, calls, module, program);
  WARPSIGHT_CHECK(!program.instructions.empty() && program.instructions.size() == program.machine.instructions.size());
  return program;
}

}  // namespace warpsight::lower
