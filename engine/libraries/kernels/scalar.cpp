// Products without tensor cores. A warp's lanes form 4 rows and 8 columns, and each thread keeps a tile of sums.

#include <algorithm>
#include <map>

#include "engine/libraries/kernels/methods.h"

namespace warpsight::libraries::ptx {
namespace {

/// A thread's rows of A or columns of B. They come in runs of neighbours, which one load reads if the panel lies that
/// way. If it lies along k, a run is one long, and a load reads several k.
class ThreadLines {
 public:
  ThreadLines(const Form& form, Role role) : panel_(form, role), sum_(form.sum), lanes_(role == A ? 4 : 8) {
    const Tile& tile = form.tile;
    const int of_warp = role == A ? tile.rows / tile.warps_down : tile.columns / tile.warps_across;
    count = of_warp / lanes_;
    const int most = std::min(4, 16 / bytes_of(panel_.type));
    run = panel_.along_k ? 1 : std::min(count, most);
    k_run = panel_.along_k ? most : 1;
    const Value thread = special("%tid.x"), warp = thread / 32;
    // Shared memory serves a wide load at twice the rate if lanes that are 1 or 2 apart want the same bytes.
    first = role == A ? warp / tile.warps_across * of_warp + (thread % 32 / 16 * 2 + thread % 2) * run
                      : warp % tile.warps_across * of_warp + thread / 2 % 8 * run;
    offset_ = first * panel_.outer_stride() + panel_.offset;
  }

  /// How far the thread's line of this number is from its first.
  int distance(int line) const { return line / run * run * lanes_ + line % run; }

  void enter(const Value& stage) { address_ = stage + offset_; }

  /// Loads it when it is first asked for.
  const Value& element(int line, int k) {
    const std::pair start{line / run * run, k / k_run * k_run};
    Values& values = loaded_[start];
    if (values.empty()) {
      const Value place =
          at(address_, distance(start.first) * panel_.outer_stride() + start.second * panel_.k_stride());
      values = load("shared", place, panel_.type, run * k_run).as(sum_);
    }
    return values[line % run + k % k_run];
  }

  int count, run, k_run;
  Value first;

 private:
  StagedPanel panel_;
  Element sum_;
  int lanes_;
  Value offset_, address_;
  std::map<std::pair<int, int>, Values> loaded_;
};

class ScalarMultiplier final : public Multiplier {
 public:
  explicit ScalarMultiplier(const Form& form) : form_(form), math_{form.sum}, a_(form, A), b_(form, B) {
    for (int row = 0; row < a_.count; ++row) sums_.push_back(math_.zeros(b_.count));
  }

  /// A few columns use up their loads before the next are made, which spares registers. The rows go down and up in
  /// turn, so that each instruction shares an operand with the one before, and need not read it again.
  void multiply(const Value& stage, const std::function<void()>& start_copies) override {
    start_copies();
    a_.enter(stage);
    b_.enter(stage);
    const int group = std::min(b_.count, 4);
    for (int first_k = 0; first_k < form_.tile.depth; first_k += b_.k_run) {
      for (int first_column = 0; first_column < b_.count; first_column += group) {
        for (int k = first_k; k < first_k + b_.k_run; ++k) {
          for (int column = first_column; column < first_column + group; ++column) {
            const bool backwards = column % 2 == 1;
            for (int turn = 0; turn < a_.count; ++turn) {
              const int row = backwards ? a_.count - 1 - turn : turn;
              const Value a = a_.element(row, k);
              math_.accumulate(sums_[row][column], a, b_.element(column, k));
            }
          }
        }
      }
    }
  }

  void store_sums(const Epilogue& epilogue, const Work& work) override {
    const Value first_row = work.row + a_.first, first_column = work.column + b_.first;
    Values rows;
    for (int row = 0; row < a_.count; ++row) rows.push_back(first_row + a_.distance(row));
    const int width = std::min(epilogue.width(), b_.run);
    const auto fetch = [&](int column) { return epilogue.fetch(rows, first_column + b_.distance(column), width); };
    Epilogue::Strip next = fetch(0);
    for (int column = 0; column < b_.count; column += width) {
      const Epilogue::Strip strip = next;
      if (column + width < b_.count) next = fetch(column + width);
      for (std::size_t row = 0; row < rows.size(); ++row)
        epilogue.finish(strip, row, {sums_[row].begin() + column, sums_[row].begin() + column + width});
    }
  }

 private:
  const Form& form_;
  Arithmetic math_;
  ThreadLines a_, b_;
  std::vector<Values> sums_;
};

}  // namespace

std::unique_ptr<Multiplier> scalar_multiplier(const Form& form) { return std::make_unique<ScalarMultiplier>(form); }

}  // namespace warpsight::libraries::ptx
