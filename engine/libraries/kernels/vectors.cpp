// The kernels that memory alone limits: a matrix times a vector, and sums of arrays.

#include <algorithm>

#include "engine/libraries/kernels/methods.h"

namespace warpsight::libraries::ptx {

/// Several threads share each run of columns, and take turns along k. Neighbouring threads read neighbouring elements
/// of B, whichever way it lies.
void write_vector_product(const Form& form) {
  const Work work{form, special("%ctaid.x")};
  const Arithmetic math{form.sum};
  const GlobalArray vector{form, A, work.batch}, matrix{form, B, work.batch};
  const bool along_k = matrix.layout.by_rows();
  const int width = matrix.layout.width, run = along_k ? 1 : width, k_run = along_k ? width : 1;
  const int threads = form.tile.threads(), runs = form.tile.columns / run, sharers = threads / runs;
  const Value thread = special("%tid.x"), turn = along_k ? thread % sharers : thread / runs;
  const Value column = work.column + (along_k ? thread / sharers : thread % runs) * run;
  const Value end_k = select(column < KERNEL_ARGUMENT(columns), work.end_k, 0);

  const Values sums = math.zeros(run);
  const Value first_k = variable(work.first_k);
  repeat([&] {
    std::vector<std::pair<Fetched, Packed>> loads;
    for (int offset = 0; offset < form.tile.depth; offset += sharers * k_run) {
      const Value k = turn * k_run + first_k + offset, inside = k < end_k;
      const Packed of_matrix = load("global.nc", at(matrix.address(column, k)), matrix.layout.type, width, inside);
      loads.emplace_back(vector.fetch(0, k, k_run, inside), of_matrix);
    }
    for (const auto& [of_vector, of_matrix] : loads) {
      const Values as = of_vector.as(form.sum), bs = of_matrix.as(form.sum);
      for (int index = 0; index < width; ++index) math.accumulate(sums[index % run], as[index % k_run], bs[index]);
    }
    assign(first_k, first_k + form.tile.depth);
    return first_k < work.end_k;
  });

  const Epilogue epilogue{form, work.output_batch};
  const int piece = std::min(run, epilogue.width());
  std::vector<Epilogue::Strip> strips;
  for (int index = 0; index < run; index += piece) strips.push_back(epilogue.fetch({work.row}, column + index, piece));

  // The sharers are `spacing` threads apart. Those of one warp meet by shuffles, and the warps in shared memory.
  const int spacing = along_k ? 1 : runs, span = spacing * sharers, sum_bytes = bytes_of(form.sum);
  Values totals = sums;
  for (int mask = spacing; mask < std::min(span, 32); mask *= 2) {
    for (Value& total : totals) total = math.add(total, exchanged(total, mask));
  }
  const Value own = shared_start() + thread * sum_bytes;
  const auto place = [&](int index, int other) { return at(own, (index * threads + other) * sum_bytes); };
  if (span > 32) {
    for (int index = 0; index < run; ++index) store("shared", place(index, 0), {form.sum, 1, {totals[index]}});
    emit("bar.sync", {0});
  }
  when(equal(turn, 0), [&] {
    for (int other = std::max(spacing, 32); other < span; other += std::max(spacing, 32)) {
      for (int index = 0; index < run; ++index)
        totals[index] = math.add(totals[index], load("shared", place(index, other), form.sum, 1).words.front());
    }
    for (int index = 0; index < run; index += piece)
      epilogue.finish(strips[index / piece], 0, {totals.begin() + index, totals.begin() + index + piece});
    epilogue.close();
  });
}

/// The parts are added in their order, so the result is the same in every run.
void write_combination(const Form& form) {
  const Work work{form, special("%ctaid.x")};
  const Arithmetic math{form.sum};
  const Epilogue epilogue{form, work.output_batch};
  const int width = epilogue.width(), threads_across = form.tile.columns / width;
  const Value thread = special("%tid.x"), row = work.row + thread / threads_across;
  const Value column = work.column + thread % threads_across * width;
  when(both(row < KERNEL_ARGUMENT(rows), column < KERNEL_ARGUMENT(columns)), [&] {
    const Epilogue::Strip strip = epilogue.fetch({row}, column, width);
    Values sums = math.zeros(width);
    if (form.layouts[A].present() && form.tile.depth == 1) {
      sums = GlobalArray{form, A, work.batch}.fetch(row, column, width).as(form.sum);
    } else if (form.layouts[A].present()) {
      GlobalArray source{form, A, work.batch};
      const Value next = variable(source.start), left = variable(KERNEL_ARGUMENT(parts));
      repeat([&] {
        std::vector<Fetched> parts;
        source.start = next;
        for (int part = 0; part < form.tile.depth; ++part) {
          parts.push_back(source.fetch(row, column, width, Value{part} < left));
          source.start = source.start + KERNEL_ARGUMENT(part_stride);
        }
        for (const Fetched& part : parts) {
          const Values values = part.as(form.sum);
          for (int index = 0; index < width; ++index) assign(sums[index], math.add(sums[index], values[index]));
        }
        assign(next, source.start);
        assign(left, left - form.tile.depth);
        return Value{0} < left;
      });
    }
    epilogue.finish(strip, 0, sums);
    epilogue.close();
  });
}

}  // namespace warpsight::libraries::ptx
