// One number about a vector: a norm, or where its extreme is. A thread's state is up to three doubles, and two states
// merge into one. Long vectors take two launches, of which the second merges the states of the first one's blocks.

#include <limits>

#include "engine/libraries/kernels/methods.h"

namespace warpsight::libraries::ptx {
namespace {

class Measure {
 public:
  explicit Measure(Method method) : method_(method) {}

  /// The state of no elements.
  Values nothing() const {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (!finds_index()) return Values(method_ == Method::Norm ? 3 : 1, real(0.0));
    return {real(method_ == Method::IndexOfLargest ? -1.0 : infinity), real(infinity)};
  }

  /// A norm keeps the squares at three scales, of which one neither overflows nor vanishes.
  Values of(const Value& element, const Value& index) const {
    const Value size = compute("abs.f64", {element}, 64);
    if (finds_index()) return {size, compute("cvt.rn.f64.s32", {index + 1}, 64)};
    if (method_ == Method::AbsoluteSum) return {size};
    const Value shrunk = math_.multiply(size, real(0x1p-600)), grown = math_.multiply(size, real(0x1p600));
    return {math_.multiply(size, size), math_.multiply(shrunk, shrunk), math_.multiply(grown, grown)};
  }

  void merge(const Values& state, const Values& other, const Value& guard = {}) const {
    if (!finds_index()) {
      for (std::size_t index = 0; index < state.size(); ++index)
        emit_if(guard, "add.f64", {state[index], state[index], other[index]});
      return;
    }
    const Value beats = compare(method_ == Method::IndexOfLargest ? "gt" : "lt", other[0], state[0]);
    const Value ties_earlier = both(compare("eq", other[0], state[0]), compare("lt", other[1], state[1]));
    const Value wins = both(guard, compute("or.pred", {beats, ties_earlier}, 1));
    for (const std::size_t index : {0, 1}) assign(state[index], select(wins, other[index], state[index]));
  }

  Value result(const Values& state, Element type) const {
    // Only a vector of NaNs leaves no index.
    if (finds_index()) return select(compare("lt", state[1], real(0x1p31)), compute("cvt.rzi.s32.f64", {state[1]}), 1);
    Value value = state[0];
    if (method_ == Method::Norm) {
      const auto root = [&](int index, double scale) {
        return math_.multiply(compute("sqrt.rn.f64", {state[index]}, 64), real(scale));
      };
      value = select(compare("gt", state[0], real(0x1p1000)), root(1, 0x1p600),
                     select(compare("lt", state[0], real(0x1p-900)), root(2, 0x1p-600), root(0, 1)));
    }
    return type == Element::F64 ? value : compute("cvt.rn.f32.f64", {value});
  }

 private:
  bool finds_index() const { return method_ == Method::IndexOfLargest || method_ == Method::IndexOfSmallest; }
  static Value compare(const std::string& how, const Value& a, const Value& b) {
    return compute("setp." + how + ".f64", {a, b}, 1);
  }

  Method method_;
  Arithmetic math_{Element::F64};
};

Values load_state(const std::string& space, const Value& address, int offset, std::size_t size, const Value& guard) {
  Values state;
  for (int word = 0; state.size() < size; ++word)
    state.push_back(load(space, at(address, offset + 8 * word), Element::F64, 1, guard).words.front());
  return state;
}

void store_state(const std::string& space, const Value& address, const Values& state) {
  for (std::size_t word = 0; word < state.size(); ++word)
    store(space, at(address, 8 * static_cast<int>(word)), {Element::F64, 1, {state[word]}});
}

}  // namespace

void write_measure(const Form& form) {
  const Measure measure{form.method};
  const GlobalArray source{form, A, 0}, target{form, D, 0};
  const int threads = form.tile.threads();
  const Value thread = special("%tid.x"), block = special("%ctaid.x"), count = KERNEL_ARGUMENT(depth);
  Values state;
  for (const Value& initial : measure.nothing()) state.push_back(variable(initial));

  const Value first = variable(block * form.tile.depth);
  repeat([&] {
    for (int offset = 0; offset < form.tile.depth; offset += threads) {
      const Value index = first + thread + offset, inside = index < count;
      measure.merge(state,
                    form.merges ? load_state("global", advanced(source.start, index, measure_state_bytes), 0,
                                             state.size(), inside)
                                : measure.of(source.fetch(0, index, 1, inside).as(Element::F64).front(), index),
                    inside);
    }
    assign(first, first + special("%nctaid.x") * form.tile.depth);
    return first < count;
  });

  for (int mask = 1; mask < 32; mask *= 2) {
    Values other;
    for (const Value& word : state) other.push_back(exchanged(word, mask));
    measure.merge(state, other);
  }
  const Value states = shared_start();
  when(equal(thread % 32, 0), [&] { store_state("shared", states + thread / 32 * measure_state_bytes, state); });
  emit("bar.sync", {0});
  when(equal(thread, 0), [&] {
    for (int warp = 1; warp < threads / 32; ++warp)
      measure.merge(state, load_state("shared", states, warp * measure_state_bytes, state.size(), {}));
    if (form.splits) return store_state("global", advanced(target.start, block, measure_state_bytes), state);
    target.put(0, 0, {measure.result(state, target.layout.type)}, {});
  });
}

}  // namespace warpsight::libraries::ptx
