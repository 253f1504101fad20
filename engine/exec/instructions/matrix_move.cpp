// 8 x 8 matrices of 16-bit elements. A row is 16 bytes in memory, and the registers of four lanes.

#include "engine/exec/instructions/matrix_move.h"

#include "engine/exec/instructions/collective.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/memory/access.h"

namespace warpsight::exec {
namespace {

constexpr u32 matrix_row_bytes = 16;
using Matrix8x8 = std::array<u16, 64>;

Matrix8x8 transposed(const Matrix8x8& matrix) {
  Matrix8x8 result;
  for (unsigned row = 0; row < 8; ++row) {
    for (unsigned column = 0; column < 8; ++column) result[8 * row + column] = matrix[8 * column + row];
  }
  return result;
}

Matrix8x8 matrix_in(const Context& context, Ref ref, bool transposes) {
  Matrix8x8 matrix;
  std::memcpy(matrix.data(), context.row(ref), sizeof matrix);
  return transposes ? transposed(matrix) : matrix;
}

/// The row whose address `lane` has.
Place locate_row(const Op& op, Context& context, unsigned lane, Verb verb) {
  const auto& move = op.details<MatrixMove>();
  const Address address = address_in(context, move.pointer, lane);
  const Place place = locate(op, context, lane, address, {move.window, verb, matrix_row_bytes});
  if (place.space != isa::Space::Shared) {
    context.fail(op, lane, FaultKind::InvalidAddressSpace, "a matrix lies outside the block's shared memory", address);
  }
  report_to_timing(context, place, lane, matrix_row_bytes);
  return place;
}

std::span<std::byte> row_of(Matrix8x8& matrix, unsigned row) {
  return std::as_writable_bytes(std::span{&matrix[8 * row], 8});
}

void store_matrices(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  const auto& move = op.details<MatrixMove>();
  for (unsigned index = 0; index < move.matrices.size(); ++index) {
    Matrix8x8 matrix = matrix_in(context, move.matrices[index], move.transposes);
    for (unsigned row = 0, lane = 8 * index; row < 8; ++row, ++lane) {
      locate_row(op, context, lane, Verb::Store).write(context, lane, row_of(matrix, row));
    }
  }
}

void transpose_matrix(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  const Matrix8x8 matrix = matrix_in(context, op.operands[1], true);
  std::memcpy(context.row(op.operands[0]), matrix.data(), sizeof matrix);
}

void take_matrix_shape(Decoder& d) {
  d.ignore({"sync", "aligned"});
  d.require(d.take("m8n8") && d.take("b16"));
}

void decode_matrix_access(Decoder& d) {
  take_matrix_shape(d);
  const bool loads = d.opcode() == Opcode::Ldmatrix;
  MatrixMove move{loads ? d.targets(0) : d.sources(1), d.pointer(loads ? 1 : 0), take_window(d), d.take("trans")};
  d.require(move.matrices.size() == 1U << d.take_one({"x1", "x2", "x4"}), "the vector operand has another length");
  d.emit_detailed(loads ? load_matrices : store_matrices, std::move(move), Effect::Steers);
}

}  // namespace

void load_matrices(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  const auto& move = op.details<MatrixMove>();
  // All rows first, since a result may overwrite the register that holds the addresses.
  std::array<Matrix8x8, 4> matrices;
  for (unsigned lane = 0; lane < 8 * move.matrices.size(); ++lane) {
    locate_row(op, context, lane, Verb::Load).read_now(context, lane, row_of(matrices[lane / 8], lane % 8));
  }
  for (std::size_t index = 0; index < move.matrices.size(); ++index) {
    const Matrix8x8 matrix = move.transposes ? transposed(matrices[index]) : matrices[index];
    std::memcpy(context.row(move.matrices[index]), matrix.data(), sizeof matrix);
  }
}

void add_matrix_moves(InstructionSet& set) {
  set["ldmatrix"] = set["stmatrix"] = decode_matrix_access;
  set["movmatrix"] = [](Decoder& d) {
    take_matrix_shape(d);
    d.require(d.take("trans"));
    d.emit(transpose_matrix, {d.target(0), d.source(1)}, Effect::Steers);
  };
}

}  // namespace warpsight::exec
