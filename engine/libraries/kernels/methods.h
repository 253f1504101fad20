#pragma once

#include <memory>

#include "engine/libraries/kernels/epilogue.h"

// The bodies of the kernels, which `write_kernel` chooses from.

namespace warpsight::libraries::ptx {

void write_warpgroup_product(const Form& form);
int warpgroup_shared_bytes(const Form& form);

/// For Method::Mma and Method::Scalar, whose threads copy A and B to a ring of stages in shared memory.
void write_staged_product(const Form& form);
int staged_shared_bytes(const Form& form);

void write_vector_product(const Form& form);
void write_combination(const Form& form);
void write_measure(const Form& form);

/// Where a step's share of A or B lies in a stage. It keeps the order that it has in global memory, and each line is
/// padded so that the lanes' reads meet in no bank.
struct StagedPanel {
  StagedPanel(const Form& form, Role role);

  int bytes() const { return lines * pitch; }
  int outer_stride() const { return along_k ? pitch : bytes_of(type); }
  int k_stride() const { return along_k ? bytes_of(type) : pitch; }

  Element type;
  bool along_k;
  int lines, line_elements, pitch, offset;
};

/// What a thread of a staged kernel does with the stages.
class Multiplier {
 public:
  virtual ~Multiplier() = default;
  /// Adds the product of the stage at this address to the thread's sums, and calls `start_copies` on the way.
  virtual void multiply(const Value& stage, const std::function<void()>& start_copies) = 0;
  /// The stages are free by now.
  virtual void store_sums(const Epilogue& epilogue, const Work& work) = 0;
};

std::unique_ptr<Multiplier> mma_multiplier(const Form& form);
std::unique_ptr<Multiplier> scalar_multiplier(const Form& form);

/// What the tensor cores' instructions call an operand's type.
inline std::string tensor_name_of(Element type) { return type == Element::F32 ? "tf32" : name_of(type); }

}  // namespace warpsight::libraries::ptx
