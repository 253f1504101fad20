// What surrounds a kernel's body: its name, target and parameters.

#include "engine/libraries/kernels/methods.h"

namespace warpsight::libraries {
namespace {

/// Such as gemm_wgmma_bf16_128x256_kk_bias. The letters say whether A and B lie along k or along their other side.
std::string plain_name(const Form& form) {
  const Layout &a = form.layouts[A], &b = form.layouts[B];
  const bool on_tensor_cores = form.method == Method::Warpgroup || form.method == Method::Mma;
  std::string name = std::array{"gemm_wgmma", "gemm_mma", "gemm_fma", "gemv", "combine",
                                "asum",       "nrm2",     "iamax",    "iamin"}[static_cast<int>(form.method)];
  const Element type = form.method == Method::Combine || form.merges ? form.layouts[D].type : a.type;
  name += '_' + (on_tensor_cores ? ptx::tensor_name_of(type) : name_of(type));
  if (form.method <= Method::Scalar) {
    name += '_' + std::to_string(form.tile.rows) + 'x' + std::to_string(form.tile.columns) + '_' +
            (a.by_rows() ? 'k' : 'm') + (b.by_rows() ? 'k' : 'n');
  }
  if (form.layouts[Bias].present()) name += "_bias";
  name += std::array{"", "_relu", "_gelu"}[static_cast<int>(form.activation)];
  return name + (form.splits ? "_split" : "");
}

std::string target_of(const Form& form) {
  if (form.method == Method::Warpgroup) return "sm_90a";
  for (const unsigned known : {90, 89, 80, 75}) {
    if (form.architecture >= known) return "sm_" + std::to_string(known);
  }
  return "sm_60";
}

}  // namespace

int shared_bytes_of(const Form& form) {
  switch (form.method) {
    case Method::Warpgroup: return ptx::warpgroup_shared_bytes(form);
    case Method::Mma:
    case Method::Scalar: return ptx::staged_shared_bytes(form);
    case Method::Vector:
      return form.tile.threads() * bytes_of(form.sum) * (form.layouts[B].by_rows() ? 1 : form.layouts[B].width);
    case Method::Combine: return 0;
    default: return form.tile.threads() / 32 * measure_state_bytes;
  }
}

KernelText write_kernel(const Form& form) {
  const ptx::Writer writer;
  switch (form.method) {
    case Method::Warpgroup: ptx::write_warpgroup_product(form); break;
    case Method::Mma:
    case Method::Scalar: ptx::write_staged_product(form); break;
    case Method::Vector: ptx::write_vector_product(form); break;
    case Method::Combine: ptx::write_combination(form); break;
    default: ptx::write_measure(form);
  }
  const bool has_producer = form.method == Method::Warpgroup;
  const std::string name = plain_name(form);
  // The mangled name of stand_in::NAME().
  KernelText kernel{"_ZN8stand_in" + std::to_string(name.size()) + name + "Ev", "",
                    form.tile.threads() + (has_producer ? 32 : 0), shared_bytes_of(form)};
  kernel.ptx = "// Written by Warpsight's stand-in for cuBLAS. This is not NVIDIA's code.\n.version 8.4\n.target " +
               target_of(form) + "\n.address_size 64\n\n.extern .shared .align 16 .b8 shared_memory[];\n\n" +
               ".visible .entry " + kernel.name + "(.param .align 8 .b8 arguments[" +
               std::to_string(sizeof(Arguments)) + ']' +
               (has_producer ? ", .param .align 64 .b8 tensor_maps[384]" : "") + ")\n.maxntid " +
               std::to_string(kernel.threads) + ", 1, 1\n.minnctapersm " + std::to_string(form.tile.blocks_per_sm) +
               '\n' + writer.body();
  return kernel;
}

}  // namespace warpsight::libraries
