// Products by mma.sync. Whatever the type, one instruction takes 16 rows, 8 columns and 32 bytes of k.

#include "engine/libraries/kernels/methods.h"

namespace warpsight::libraries::ptx {
namespace {

/// Reads 16 rows of A or columns of B, and 32 bytes of k, as four quarters. A's first two differ in their rows, and
/// B's in k, so that each instruction finds its operands in neighbouring registers.
class FragmentReader {
 public:
  FragmentReader(const Form& form, Role role, const Value& first)
      : panel_(form, role), is_a_(role == A), half_k_(16 / bytes_of(panel_.type)) {
    const Value lane = special("%tid.x") % 32, low = lane / 8 % 2, high = lane / 16;
    Value outer = (is_a_ ? low : high) * 8, k = (is_a_ ? high : low) * half_k_;
    if (reads_words()) {
      outer = lane / 4;
      k = lane % 4;
    } else if (panel_.along_k) {
      outer = outer + lane % 8;
    } else {
      k = k + lane % 8;
    }
    offset_ = (first + outer) * panel_.outer_stride() + k * panel_.k_stride() + panel_.offset;
  }

  void enter(const Value& stage) { address_ = stage + offset_; }

  Values read(int outer, int k) const {
    const auto place = [&](int more_outer, int more_k) {
      return at(address_, (outer + more_outer) * panel_.outer_stride() + (k + more_k) * panel_.k_stride());
    };
    Values quarters{fresh(), fresh(), fresh(), fresh()};
    if (reads_words()) {
      for (int quarter = 0; quarter < 4; ++quarter) {
        const int low = quarter % 2, high = quarter / 2;
        emit("ld.shared.b32", {quarters[quarter], place(8 * (is_a_ ? low : high), half_k_ * (is_a_ ? high : low))});
      }
    } else {
      emit(std::string{"ldmatrix.sync.aligned.m8n8.x4"} + (panel_.along_k ? "" : ".trans") + ".shared.b16",
           {braced(quarters), place(0, 0)});
    }
    if (panel_.type == Element::F32) {
      for (Value& quarter : quarters) quarter = compute("cvt.rna.tf32.f32", {quarter});
    }
    return quarters;
  }

 private:
  /// ldmatrix transposes only elements of 16 bits.
  bool reads_words() const { return panel_.type == Element::F32 && !panel_.along_k; }

  StagedPanel panel_;
  bool is_a_;
  int half_k_;
  Value offset_, address_;
};

class MmaMultiplier final : public Multiplier {
 public:
  explicit MmaMultiplier(const Form& form)
      : form_(form),
        rows_(form.tile.rows / form.tile.warps_down),
        columns_(form.tile.columns / form.tile.warps_across),
        warp_(special("%tid.x") / 32),
        row_(warp_ / form.tile.warps_across * rows_),
        column_(warp_ % form.tile.warps_across * columns_),
        a_(form, A, row_),
        b_(form, B, column_) {
    for (int row = 0; row < rows_; row += 16) sums_.push_back(Arithmetic{form.sum}.zeros(columns_ / 2));
  }

  /// Reads wait behind copies in the SM's memory queue, so two steps are read first, and multiplied meanwhile.
  void multiply(const Value& stage, const std::function<void()>& start_copies) override {
    a_.enter(stage);
    b_.enter(stage);
    for (int k = 0; k < form_.tile.depth; k += 2 * step()) {
      const std::array steps{read(k), read(k + step())};
      if (k == 0) start_copies();
      for (const Fragments& fragments : steps) accumulate(fragments);
    }
  }

  void store_sums(const Epilogue& epilogue, const Work& work) override {
    const Value staging = shared_start() + warp_ * staging_bytes;
    for (int row = 0; row < rows_; row += 16)
      store_tensor_sums(epilogue, sums_[row / 16], work.row + row_ + row, work.column + column_, staging);
  }

 private:
  struct Fragments {
    std::vector<Values> a, b;  ///< For each 16 rows or columns.
  };

  int step() const { return 32 / bytes_of(form_.layouts[A].type); }

  Fragments read(int k) const {
    Fragments fragments;
    for (int row = 0; row < rows_; row += 16) fragments.a.push_back(a_.read(row, k));
    for (int column = 0; column < columns_; column += 16) fragments.b.push_back(b_.read(column, k));
    return fragments;
  }

  void accumulate(const Fragments& fragments) const {
    for (std::size_t row = 0; row < sums_.size(); ++row) {
      for (int eighth = 0; eighth < columns_ / 8; ++eighth) {
        const auto sums = sums_[row].begin() + 4L * eighth, b = fragments.b[eighth / 2].begin() + eighth % 2 * 2L;
        product(braced({sums, sums + 4}), fragments.a[row], {b, b + 2});
      }
    }
  }

  void product(const Value& sums, const Values& a, const Values& b) const {
    const std::string sum = name_of(form_.sum);
    const auto opcode = [&](int depth) {
      return "mma.sync.aligned.m16n8k" + std::to_string(depth) + ".row.col." + sum + '.' +
             tensor_name_of(form_.layouts[A].type) + '.' + tensor_name_of(form_.layouts[B].type) + '.' + sum;
    };
    if (form_.architecture >= 80) return emit(opcode(step()), {sums, braced(a), braced(b), sums});
    for (const std::size_t half : {0, 1})
      emit(opcode(step() / 2), {sums, braced({a[2 * half], a[2 * half + 1]}), braced({b[half]}), sums});
  }

  const Form& form_;
  int rows_, columns_;  ///< Of a warp.
  Value warp_, row_, column_;
  FragmentReader a_, b_;
  std::vector<Values> sums_;  ///< For each 16 rows.
};

}  // namespace

std::unique_ptr<Multiplier> mma_multiplier(const Form& form) { return std::make_unique<MmaMultiplier>(form); }

}  // namespace warpsight::libraries::ptx
