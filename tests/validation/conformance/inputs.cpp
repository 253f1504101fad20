#include <algorithm>

#include "tests/validation/conformance/suite.h"

namespace warpsight::conformance {
namespace {

u64 hash_word(u64 hash, u64 word) {
  hash = (hash ^ word) * 0x100000001b3;
  return hash ^ (hash >> 29);
}

// Integer-only generator, so that every host derives the same inputs from a seed.
class Random {
 public:
  explicit Random(u64 seed) : state_(seed) {}
  u64 next() {
    u64 z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  u64 below(u64 n) { return next() % n; }
  bool one_in(u64 n) { return below(n) == 0; }

 private:
  u64 state_;
};

// Random bits; half of the time their tail is a rounding tie, next to one, or zero.
u64 random_digits(Random& random, unsigned bits) {
  u64 value = random.next();
  if (random.one_in(2)) {
    const unsigned tail = 1 + random.below(bits);
    const u64 half = u64{1} << (tail - 1);
    const u64 tails[] = {half, half, half - 1, half + 1, 0, 0};
    value = (value & ~low_mask(tail)) | tails[random.below(6)];
  }
  return value & low_mask(bits);
}

u64 random_value(Random& random, const Pool& pool) {
  if (pool.rule == "pick" || random.one_in(5)) return pool.edges[random.below(pool.edges.size())];
  if (pool.rule == "range")
    return (pool.args.at(0) + random.below(pool.args.at(1) - pool.args.at(0) + 1)) & low_mask(pool.bits);
  if (pool.rule == "int" || pool.rule == "bounded") {  // bounded: at most args[0] bits, never zero
    const unsigned bits = pool.rule == "int" ? pool.bits : pool.args.at(0);
    u64 value = random_digits(random, bits);
    if (random.one_in(2)) value >>= random.below(bits);
    if (random.one_in(3)) value = (0 - value) & low_mask(bits);
    return value == 0 && pool.rule == "bounded" ? 1 : value;
  }
  // float and window: mantissa bits, then the usual range of the biased exponent, which window never leaves
  const unsigned mantissa = pool.args.at(0);
  const u64 top = low_mask(pool.bits - 1 - mantissa) - 1;
  u64 exponent = pool.args.at(1) + random.below(pool.args.at(2) - pool.args.at(1) + 1);
  if (pool.rule == "float") {
    const u64 choice = random.below(12);
    if (choice < 2) exponent = random.below(top + 1);
    if (choice == 2) exponent = random.below(3);
    if (choice == 3) exponent = top - random.below(2);
  }
  const u64 sign = random.below(2);
  return sign << (pool.bits - 1) | exponent << mantissa | random_digits(random, mantissa);
}

// The same value, a neighbour, or one of those with the top bit flipped: equality and cancellation.
u64 related_value(Random& random, u64 value, unsigned bits) {
  if (random.one_in(2)) value += random.below(5) - 2;
  if (random.one_in(3)) value ^= u64{1} << (bits - 1);
  return value & low_mask(bits);
}

// How many edge values of each operand fit into a cross product of at most `budget` cases.
vector<size_t> cross_product_sizes(const Form& form, size_t budget, size_t& product) {
  vector<size_t> sizes(form.in.size(), 1);
  product = 1;
  for (bool grew = form.in.size() <= 4; grew;) {
    grew = false;
    for (size_t k = 0; k < sizes.size(); ++k) {
      const size_t larger = product / sizes[k] * (sizes[k] + 1);
      if (sizes[k] == form.in[k].pool->edges.size() || larger > budget) continue;
      ++sizes[k];
      product = larger;
      grew = true;
    }
  }
  return sizes;
}

// Of every four warps one is uniform, one has a single dissenter and one has three distinct values.
void correlate_warps(Random& random, const Form& form, vector<u64>& data) {
  const vector<u64> source = data;
  const size_t slots = form.in_slots();
  for (size_t warp = 0; warp < form.cases / 32; ++warp) {
    if (warp % 4 == 3) continue;
    const size_t dissenter = random.below(32);
    for (size_t lane = 0; lane < 32; ++lane) {
      size_t from = warp / 4 + (warp % 4 == 1 && lane == dissenter);
      if (warp % 4 == 2) from = form.cases - 1 - warp - random.below(3);
      std::copy_n(&source[from * slots], slots, &data[(warp * 32 + lane) * slots]);
    }
  }
}

}  // namespace

// Cases come in this order: cross product of edge values, chosen tuples, seeded random values.
vector<u64> make_inputs(const Form& form, u64 seed) {
  for (char c : form.kernel) seed = hash_word(seed, static_cast<unsigned char>(c));
  Random random(seed);
  const size_t slots = form.in_slots(), arity = form.in.size();
  size_t crossed = 0;
  const vector<size_t> sizes = cross_product_sizes(form, arity == 1 ? form.cases * 3 / 4 : form.cases / 2, crossed);
  const size_t picked = form.tuples ? form.tuples->size() / arity : 0;
  vector<u64> data(form.cases * slots);
  for (size_t i = 0; i < form.cases; ++i) {
    u64* record = &data[i * slots];
    for (size_t k = 0, digits = i; k < arity; digits /= sizes[k], ++k) {
      const Pool& pool = *form.in[k].pool;
      const bool may_relate = k > 0 && form.in[k - 1].pool == &pool && (pool.rule == "int" || pool.rule == "float");
      for (unsigned lane = 0; lane < form.in[k].lanes; ++lane) {
        u64 value;
        if (lane == 0 && i < crossed)
          value = pool.edges[digits % sizes[k]];
        else if (lane == 0 && i < crossed + picked)
          value = (*form.tuples)[(i - crossed) * arity + k];
        else if (may_relate && random.one_in(6))
          value = related_value(random, record[k - 1] >> lane * pool.bits, pool.bits);
        else
          value = random_value(random, pool);
        record[k] |= value << lane * pool.bits;
      }
    }
  }
  if (form.warp) correlate_warps(random, form, data);
  return data;
}

u64 hash_inputs(const vector<u64>& inputs) {
  u64 hash = inputs.size();
  for (u64 word : inputs) hash = hash_word(hash, word);
  return hash;
}

}  // namespace warpsight::conformance
