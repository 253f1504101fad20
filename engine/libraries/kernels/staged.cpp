// The pipeline of the kernels that have no TMA: while one stage is multiplied, the next ones are on their way.

#include <algorithm>

#include "engine/libraries/kernels/methods.h"

namespace warpsight::libraries::ptx {
namespace {

/// A thread's share of copying A or B. It uses cp.async where it can, and otherwise goes through registers.
class PanelCopier {
 public:
  PanelCopier(const Form& form, Role role, const Work& work) : panel_(form, role), array_(form, role, work.batch) {
    const int width = std::min(array_.layout.width, panel_.line_elements);
    const int threads_in_line = panel_.line_elements / width;
    bytes_ = width * bytes_of(panel_.type);
    is_async_ = form.architecture >= 80 && bytes_ >= 4;
    depth_ = form.tile.depth;
    lines_in_pass_ = form.tile.threads() / threads_in_line;

    const Value thread = special("%tid.x"), line = thread / threads_in_line, place = thread % threads_in_line * width;
    const Value outer = (role == A ? work.row : work.column) + (panel_.along_k ? line : place);
    const Value k = (panel_.along_k ? place : line) + work.first_k;
    if (lines_in_pass_ > panel_.lines) takes_part_ = line < panel_.lines;
    source_ = variable(array_.address(outer, k));
    target_ = line * panel_.pitch + place * bytes_of(panel_.type) + panel_.offset;
    outer_left_ = (role == A ? KERNEL_ARGUMENT(rows) : KERNEL_ARGUMENT(columns)) - outer;
    k_left_ = variable(work.end_k - k);
  }

  /// Starts to copy the next step, with zeros for what lies outside the array.
  void start(const Value& stage) {
    const Value& line_stride = panel_.along_k ? array_.row_stride : array_.column_stride;
    const Value lines_left =
        panel_.along_k ? select(Value{0} < k_left_, outer_left_, 0) : select(Value{0} < outer_left_, k_left_, 0);
    const Value target = stage + target_;
    for (int line = 0; line < panel_.lines; line += lines_in_pass_) {
      const Value inside = Value{line} < lines_left, source = at(advanced(source_, line, line_stride));
      if (is_async_) {
        emit_if(takes_part_, bytes_ == 16 ? "cp.async.cg.shared.global" : "cp.async.ca.shared.global",
                {at(target, line * panel_.pitch), source, bytes_, select(inside, bytes_, 0)});
      } else {
        held_.push_back(
            load("global.nc", source, panel_.type, bytes_ / bytes_of(panel_.type), both(inside, takes_part_)));
      }
    }
    assign(source_, advanced(source_, depth_, array_.column_stride));
    assign(k_left_, k_left_ - depth_);
  }

  void finish(const Value& stage) {
    const Value target = stage + target_;
    for (std::size_t pass = 0; pass < held_.size(); ++pass)
      store("shared", at(target, static_cast<int>(pass) * lines_in_pass_ * panel_.pitch), held_[pass], takes_part_);
    held_.clear();
  }

 private:
  StagedPanel panel_;
  GlobalArray array_;
  int bytes_, depth_, lines_in_pass_;
  bool is_async_;
  Value takes_part_, source_, target_, outer_left_, k_left_;
  std::vector<Packed> held_;
};

int staged_stage_bytes(const Form& form) { return StagedPanel{form, A}.bytes() + StagedPanel{form, B}.bytes(); }

}  // namespace

StagedPanel::StagedPanel(const Form& form, Role role)
    : type(form.layouts[role].type), along_k(form.layouts[role].by_rows()) {
  const int outer = role == A ? form.tile.rows : form.tile.columns;
  lines = along_k ? outer : form.tile.depth;
  line_elements = along_k ? form.tile.depth : outer;
  const bool reads_words = form.method == Method::Mma && type == Element::F32 && !along_k;
  pitch = (line_elements * bytes_of(type) + 15) / 16 * 16 + (reads_words ? 32 : 16);
  offset = role == A ? 0 : StagedPanel{form, A}.bytes();
}

int staged_shared_bytes(const Form& form) {
  return std::max(form.tile.stages * staged_stage_bytes(form), form.tile.threads() / 32 * staging_bytes);
}

void write_staged_product(const Form& form) {
  const Work work{form, special("%ctaid.x")};
  const int stages = form.tile.stages, stage_bytes = staged_stage_bytes(form);
  const bool has_groups = form.architecture >= 80;
  std::array copiers{PanelCopier{form, A, work}, PanelCopier{form, B, work}};
  const auto start_copies = [&](const Value& stage) {
    for (PanelCopier& copier : copiers) copier.start(stage);
    if (has_groups) emit("cp.async.commit_group");
  };
  const auto finish_copies = [&](const Value& stage) {
    for (PanelCopier& copier : copiers) copier.finish(stage);
  };
  const auto await_copies = [&](int may_remain) {
    if (has_groups) emit("cp.async.wait_group", {may_remain});
    emit("bar.sync", {0});
  };

  const Value first = shared_start(), last = first + (stages - 1) * stage_bytes;
  for (int stage = 0; stage < stages - 1; ++stage) {
    start_copies(first + stage * stage_bytes);
    finish_copies(first + stage * stage_bytes);
  }
  const auto multiplier = form.method == Method::Mma ? mma_multiplier(form) : scalar_multiplier(form);
  const Value full = variable(first), empty = variable(last), k = variable(work.first_k);
  repeat([&] {
    await_copies(stages - 2);
    multiplier->multiply(full, [&] { start_copies(empty); });
    finish_copies(empty);
    assign(empty, full);
    assign(full, select(equal(full, last), first, full + stage_bytes));
    assign(k, k + form.tile.depth);
    return k < work.end_k;
  });
  await_copies(0);
  const Epilogue epilogue{form, work.output_batch};
  multiplier->store_sums(epilogue, work);
  epilogue.close();
}

}  // namespace warpsight::libraries::ptx
