#include "engine/check/order/clock.h"

namespace warpsight::check {

void Times::join_each(const Times& other) {
  if (times_.size() < other.times_.size()) times_.resize(other.times_.size());
  std::ranges::transform(other.times_, times_, times_.begin(), [](u32 one, u32 two) { return std::max(one, two); });
}

bool Times::covers(const Times& other) const {
  for (std::size_t strand = 0; strand < other.times_.size(); ++strand) {
    if (other.times_[strand] > (*this)[strand]) return false;
  }
  return true;
}

/// Of a binary trie that leaves out the nodes with one child.
struct Knowledge::Node {
  u32 cluster = 0;  ///< A leaf's, or that of any below.
  u32 bit = 0;      ///< The highest in which those differ; 0 for a leaf.
  std::array<Tree, 2> sides;
  Times times;

  bool side_of(u32 other) const { return (other & bit) != 0; }
};

Knowledge::Knowledge(u32 cluster, const Times& times) : root_(std::make_shared<Node>(Node{cluster, 0, {}, times})) {}

u32 Knowledge::time(u32 cluster, u32 strand) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->sides[node->side_of(cluster)].get();
  return node != nullptr && node->cluster == cluster ? node->times[strand] : 0;
}

Knowledge::Tree Knowledge::joined(const Tree& one, const Tree& other) {
  if (one == nullptr || one == other) return other;
  const u32 differing = std::bit_floor(one->cluster ^ other->cluster);
  Node both{one->cluster, std::max({one->bit, other->bit, differing})};
  if (both.bit == 0) {
    if (other->times.covers(one->times)) return other;
    if (one->times.covers(other->times)) return one;
    both.times = one->times;
    both.times.join(other->times);
    return std::make_shared<Node>(std::move(both));
  }
  for (const Tree& tree : {one, other}) {
    for (const bool side : {false, true}) {
      if (tree->bit == both.bit) {
        both.sides[side] = joined(both.sides[side], tree->sides[side]);
      } else if (both.side_of(tree->cluster) == side) {
        both.sides[side] = joined(both.sides[side], tree);
      }
    }
  }
  return both.sides == other->sides ? other : both.sides == one->sides ? one : std::make_shared<Node>(std::move(both));
}

void Clock::join_all_but_known(const Clock& other) {
  fenced.join(other.fenced);
  flushed.join(other.flushed);
  proxied.join(other.proxied);
  acquired.join(other.acquired);
  seen.join(other.seen);
  follows_prerequisites |= other.follows_prerequisites;
}

void Clock::clear() {
  for (Times* times : {&known, &fenced, &flushed, &proxied}) times->clear();
  acquired = seen = {};
  follows_prerequisites = false;
}

}  // namespace warpsight::check
