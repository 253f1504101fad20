// Hopper's products. A block stays on its SM and takes tile after tile. One thread of its last warp fills a ring of
// stages by TMA, and each warpgroup multiplies 64 rows by wgmma. So the next tile arrives while this one is stored.

#include <optional>

#include "engine/libraries/kernels/methods.h"

namespace warpsight::libraries::ptx {
namespace {

constexpr int swizzle_bytes = 8 * box_row_bytes;  ///< The pattern repeats after 8 rows, and must start aligned.
constexpr int barrier_bytes = 16;                 ///< For each stage: one that says it is full, and one empty.

int panel_bytes(int lines) { return lines * box_row_bytes; }
int ring_stage_bytes(const Tile& tile) { return panel_bytes(tile.rows + tile.columns); }

/// Where a warp prepares its 16 rows of D.
int warp_result_bytes(const Form& form) {
  return form.stores_by_tma ? 16 * form.tile.columns * bytes_of(form.layouts[D].type) : staging_bytes;
}

/// A thread's place in the ring. The warps' results follow the stages, and the barriers come last.
class StageRing {
 public:
  explicit StageRing(const Form& form)
      : tile_(form.tile),
        start_(compute("and.b32", {shared_start() + (swizzle_bytes - 1), -swizzle_bytes})),
        barriers_(end() + tile_.warps_down * warp_result_bytes(form)),
        stage_(variable(0)),
        phase_(variable(0)) {}

  /// Each warp that multiplies frees a stage for itself.
  void initialize() const {
    for (int stage = 0; stage < tile_.stages; ++stage) {
      emit("mbarrier.init.shared::cta.b64", {at(barriers_, stage * barrier_bytes), 1});
      emit("mbarrier.init.shared::cta.b64", {at(barriers_, stage * barrier_bytes + 8), tile_.warps_down});
    }
    emit("fence.mbarrier_init.release.cluster");
    emit("fence.proxy.async");
  }

  Value data() const { return start_ + stage_ * ring_stage_bytes(tile_); }
  Value full() const { return barriers_ + stage_ * barrier_bytes; }
  Value empty() const { return full() + 8; }
  Value end() const { return start_ + tile_.stages * ring_stage_bytes(tile_); }

  void await_full() const { await(full(), phase_); }
  /// In the first round this asks for the phase before the barrier's first, which counts as complete.
  void await_empty() const { await(empty(), compute("xor.b32", {phase_, 1})); }

  void advance() const {
    const Value wraps = equal(stage_, tile_.stages - 1);
    assign(stage_, select(wraps, 0, stage_ + 1));
    assign(phase_, select(wraps, compute("xor.b32", {phase_, 1}), phase_));
  }

 private:
  static void await(const Value& barrier, const Value& phase) {
    repeat([&] {
      return Value{'!' + compute("mbarrier.try_wait.parity.shared::cta.b64", {at(barrier), phase}, 1).text, 1};
    });
  }

  const Tile& tile_;
  Value start_, barriers_, stage_, phase_;
};

void for_each_work(const Form& form, const std::function<void(const Work&)>& body) {
  const Value index = variable(special("%ctaid.x"));
  repeat([&] {
    body(Work{form, index});
    assign(index, index + special("%nctaid.x"));
    return index < KERNEL_ARGUMENT(works);
  });
}

Value tensor_map(Role role) {
  constexpr int map_bytes = 128;
  return compute("cvta.param.u64", {compute("mov.u64", {Value{"tensor_maps"}}, 64)}, 64) + role * map_bytes;
}

Value in_tensor(Role role, const Value& corner) {
  return Value{'[' + tensor_map(role).text + ", " + corner.text + ']'};
}

/// A panel that lies along k is one box. Any other is several square ones, side by side.
void produce(const Form& form, const StageRing& ring) {
  const Tile& tile = form.tile;

  for_each_work(form, [&](const Work& work) {
    std::array<Value, 2> batches{0, 0};
    for (const Role role : {A, B}) {
      if (!form.batched) break;
      const std::size_t stride =
          offsetof(Arguments, arrays) + role * sizeof(Arguments::Array) + offsetof(Arguments::Array, batch);
      batches[role] = select(compute("setp.eq.s64", {argument_at(stride, 8), 0}, 1), 0, work.batch);
    }
    const Value k = variable(work.first_k);
    repeat([&] {
      ring.await_empty();
      const Value full = at(ring.full()), stage = ring.data();
      emit("mbarrier.arrive.expect_tx.shared::cta.b64", {Value{"_"}, full, ring_stage_bytes(tile)});
      for (const Role role : {A, B}) {
        const bool along_k = form.layouts[role].by_rows();
        const int lines = role == A ? tile.rows : tile.columns, offset = role == A ? 0 : panel_bytes(tile.rows);
        for (int line = 0; line < lines; line += along_k ? lines : tile.depth) {
          const Value outer = (role == A ? work.row : work.column) + line, batch = variable(batches[role]);
          const Value corner = along_k ? braced({k, outer, batch}) : braced({outer, k, batch});
          emit("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes",
               {at(stage + (offset + panel_bytes(line))), in_tensor(role, corner), full});
        }
      }
      ring.advance();
      assign(k, k + tile.depth);
      return k < work.end_k;
    });
  });
}

/// The descriptors of a panel's four quarters along k. The stride is between groups of 8 rows of a box. The leading
/// offset is between boxes, and unused if the panel lies along k.
Values descriptors(const Form& form, Role role, const Value& panel) {
  const bool along_k = form.layouts[role].by_rows();
  const int box_bytes = panel_bytes(form.tile.depth), leading = along_k ? 16 : box_bytes;
  constexpr int high_word = swizzle_bytes / 16 | 1 << 30;
  const Value low_word = panel % (1 << 18) / 16 + (leading / 16 << 16);
  Values quarters;
  for (int quarter = 0; quarter < 4; ++quarter) {
    const Value low = low_word + quarter * (along_k ? box_row_bytes : box_bytes) / 4 / 16;
    quarters.push_back(compute("mov.b64", {braced({low, variable(high_word)})}, 64));
  }
  return quarters;
}

void multiply_stage(const Form& form, const Value& stage, const Value& group, const Values& sums) {
  const Layout &a = form.layouts[A], &b = form.layouts[B];
  const Values as = descriptors(form, A, stage + group * panel_bytes(64));
  const Values bs = descriptors(form, B, stage + panel_bytes(form.tile.rows));
  const std::string opcode = "wgmma.mma_async.sync.aligned.m64n" + std::to_string(form.tile.columns) + 'k' +
                             std::to_string(form.tile.depth / 4) + ".f32." + tensor_name_of(a.type) + '.' +
                             tensor_name_of(b.type);
  emit("wgmma.fence.sync.aligned");
  for (int quarter = 0; quarter < 4; ++quarter) {
    const bool starts_anew = form.promotes && quarter == 0;
    Values operands{braced(sums), as[quarter], bs[quarter], starts_anew ? 0 : 1, 1, 1};
    if (bytes_of(a.type) == 2) operands.insert(operands.end(), {a.by_rows() ? 0 : 1, b.by_rows() ? 0 : 1});
    emit(opcode, operands);
  }
  emit("wgmma.commit_group.sync.aligned");
}

/// Stores a warp's rows by TMA, so that they leave while it multiplies the next tile.
class BulkStore {
 public:
  /// It loads the epilogue's inputs, each lane those of two columns in 64, so it should be made before the products.
  BulkStore(const Form& form, const Work& work, const Value& row)
      : form_(form), work_(work), epilogue_(form, work.output_batch), row_(row), lane_(special("%tid.x") % 32) {
    const Value first = row + lane_ / 4;
    for (int column = 0; column < form.tile.columns; column += 64)
      strips_.push_back(epilogue_.fetch({first, first + 8}, work.column + lane_ * 2 + column, 2));
  }

  void store(const Values& sums, const Value& boxes) const {
    const int box_columns = box_row_bytes / bytes_of(form_.layouts[D].type), box_bytes = panel_bytes(16);
    const Value is_first_lane = equal(lane_, 0);
    emit("cp.async.bulk.wait_group.read", {0});
    emit("bar.warp.sync", {-1});
    for (int first = 0; first < form_.tile.columns; first += box_columns) {
      const Value box = boxes + first / box_columns * box_bytes;
      for (int column = 0; column < box_columns; column += 16) write_square(sums, first + column, box, column);
      emit("fence.proxy.async.shared::cta");
      emit("bar.warp.sync", {-1});
      const Value corner = braced({work_.column + first, row_, variable(work_.output_batch)});
      emit_if(is_first_lane, "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group", {in_tensor(D, corner), at(box)});
    }
    emit("cp.async.bulk.commit_group");
  }

 private:
  /// 16 columns, in the order of the swizzle: a row's units of 16 bytes are exchanged by the row's number.
  void write_square(const Values& sums, int column, const Value& box, int column_in_box) const {
    const Element type = form_.layouts[D].type;
    const auto place = [&](const Value& row, const Value& byte) {
      return box + (row * box_row_bytes + compute("xor.b32", {byte, row % 8 * 16}));
    };
    Values quarters;
    for (const int offset : {0, 8}) {
      const int first = column + offset;
      const Epilogue::Strip strip = epilogue_.from_lane(strips_[first / 64], lane_ % 4 + first % 64 / 2);
      for (const int half : {0, 1}) {
        const Values pair =
            epilogue_.results(strip, half, {sums[first / 2 + 2 * half], sums[first / 2 + 2 * half + 1]});
        const Packed elements = packed(pair, type, form_.architecture);
        quarters.push_back(elements.words.front());
        if (bytes_of(type) == 4)
          ptx::store("shared",
                     at(place(lane_ / 4, lane_ % 4 * 8 + 4 * (column_in_box + offset)), panel_bytes(8 * half)),
                     elements);
      }
    }
    if (bytes_of(type) == 2)
      emit("stmatrix.sync.aligned.m8n8.x4.shared.b16",
           {at(place(lane_ % 16, lane_ / 16 * 16 + 2 * column_in_box)), braced(quarters)});
  }

  const Form& form_;
  const Work& work_;
  Epilogue epilogue_;
  Value row_, lane_;
  std::vector<Epilogue::Strip> strips_;
};

void consume(const Form& form, const StageRing& ring, const Value& warp) {
  const Arithmetic math{form.sum};
  const Value is_first_lane = equal(special("%tid.x") % 32, 0);
  const auto release = [&](const Value& empty, const Value& guard) {
    emit_if(both(is_first_lane, guard), "mbarrier.arrive.shared::cta.b64", {Value{"_"}, at(empty)});
  };
  for_each_work(form, [&](const Work& work) {
    const Value row = work.row + warp * 16, own_memory = ring.end() + warp * warp_result_bytes(form);
    std::optional<BulkStore> bulk_store;
    if (form.stores_by_tma) bulk_store.emplace(form, work, row);
    const Values sums = math.zeros(form.tile.columns / 2);
    const Values short_sums = form.promotes ? math.zeros(form.tile.columns / 2) : sums;
    const Value k = variable(work.first_k), previous = variable(0);
    repeat([&] {
      ring.await_full();
      multiply_stage(form, ring.data(), warp / 4, short_sums);
      emit("wgmma.wait_group.sync.aligned", {form.promotes ? 0 : 1});
      if (form.promotes) {
        release(ring.empty(), {});
        for (std::size_t index = 0; index < sums.size(); ++index)
          emit("add.f32", {sums[index], sums[index], short_sums[index]});
      } else {
        release(previous, work.first_k < k);
        assign(previous, ring.empty());
      }
      ring.advance();
      assign(k, k + form.tile.depth);
      return k < work.end_k;
    });
    if (!form.promotes) {
      emit("wgmma.wait_group.sync.aligned", {0});
      release(previous, {});
    }
    if (bulk_store) return bulk_store->store(sums, own_memory);
    const Epilogue epilogue{form, work.output_batch};
    store_tensor_sums(epilogue, sums, row, work.column, own_memory);
    epilogue.close();
  });
  if (form.stores_by_tma) emit("cp.async.bulk.wait_group.read", {0});
}

}  // namespace

int warpgroup_shared_bytes(const Form& form) {
  const Tile& tile = form.tile;
  return swizzle_bytes + tile.stages * (ring_stage_bytes(tile) + barrier_bytes) +
         tile.warps_down * warp_result_bytes(form);
}

void write_warpgroup_product(const Form& form) {
  const StageRing ring{form};
  const Value thread = special("%tid.x");
  // The shuffle tells the assembler that all lanes agree, so that it keeps descriptors in uniform registers.
  const Value warp = compute("shfl.sync.idx.b32", {thread / 32, 0, 31, -1});
  const Value is_producer = equal(thread, form.tile.threads());
  when(is_producer, [&] {
    for (const Role role : {A, B, D}) {
      if (role != D || form.stores_by_tma) emit("prefetch.tensormap", {at(tensor_map(role))});
    }
    ring.initialize();
  });
  emit("bar.sync", {0});
  when(warp < form.tile.warps_down, [&] {
    consume(form, ring, warp);
    emit("ret");
  });
  when(is_producer, [&] { produce(form, ring); });
}

}  // namespace warpsight::libraries::ptx
