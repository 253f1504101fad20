#include "engine/cuda/client/names/ranges.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <utility>

namespace warpsight::cuda::client {
namespace {

/// A plain pointer, as a thread's objects are destroyed before the program's static ones, which may still call CUDA.
thread_local ThreadRanges* thread_ranges = nullptr;
std::atomic<bool> has_process_ranges = false;

/// By their handles, which are in the order of their opening.
std::map<std::uint64_t, std::shared_ptr<NamedRange>>& process_ranges() {
  static auto* const open = new std::map<std::uint64_t, std::shared_ptr<NamedRange>>;
  return *open;
}

void add_process_ranges(RangePath& path) {
  const auto lock = lock_ranges();
  for (const auto& entry : process_ranges()) {
    if (path.size() > max_range_depth) break;
    const auto is_later = [&](const std::shared_ptr<NamedRange>& other) { return other->opened > entry.first; };
    path.insert(std::ranges::find_if(path, is_later), entry.second);
  }
}

Provenance present_provenance(bool of_launch) {
  ThreadRanges& thread = ThreadRanges::own();
  Provenance provenance{.path = thread.path(), .names = std::exchange(thread.names, {})};
  if (of_launch && !thread.is_in_operator()) {
    std::ranges::copy(thread.new_layers(), std::back_inserter(provenance.path));
    provenance.caller = thread.caller;
  }
  add_process_ranges(provenance.path);
  return provenance;
}

void post_with_texts(Connection& connection, const protocol::Request& request,
                     std::initializer_list<std::string_view> texts) {
  std::string payload;
  for (const std::string_view text : texts) payload.append(text).push_back('\0');
  connection.post(request, text_payload(payload));
}

}  // namespace

std::uint64_t next_opening() {
  static std::atomic<std::uint64_t> openings = 0;
  return ++openings;
}

std::unique_lock<std::mutex> lock_ranges() {
  static std::mutex mutex;
  // A data loader forks while other threads run, and its workers go on pushing ranges.
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return std::unique_lock{mutex};
}

ThreadRanges& ThreadRanges::own() {
  if (thread_ranges != nullptr) return *thread_ranges;
  static const pthread_key_t at_thread_exit = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void*) { delete std::exchange(thread_ranges, nullptr); });
    return key;
  }();
  thread_ranges = new ThreadRanges;
  pthread_setspecific(at_thread_exit, thread_ranges);
  return *thread_ranges;
}

RangePath ThreadRanges::path() const {
  RangePath all;
  for (const Entry& entry : entries) {
    if (all.size() > max_range_depth) break;
    all.insert(all.end(), entry.ranges.begin(), entry.ranges.end());
  }
  return all;
}

RangePath ThreadRanges::new_layers() const {
  RangePath entered = layers;
  if (entered.empty()) return entered;
  for (const std::shared_ptr<NamedRange>& range : path()) std::erase(entered, range);
  return entered;
}

bool ThreadRanges::is_in_operator() const {
  return std::ranges::any_of(entries, [](const Entry& entry) {
    return std::ranges::any_of(entry.ranges, [](const auto& range) { return range->kind == RangeKind::Operator; });
  });
}

int ThreadRanges::push(const void* domain, RangePath ranges) {
  entries.push_back({domain, std::move(ranges)});
  return depths[domain]++;
}

int ThreadRanges::pop(const void* domain) {
  if (depths[domain] == 0) return -1;
  entries.erase(std::ranges::find(entries.rbegin(), entries.rend(), domain, &Entry::domain).base() - 1);
  return --depths[domain];
}

std::uint64_t start_process_range(std::string name, std::string detail) {
  const auto lock = lock_ranges();
  const auto range = std::make_shared<NamedRange>(NamedRange{.name = std::move(name), .detail = std::move(detail)});
  process_ranges()[range->opened] = range;
  has_process_ranges = true;
  return range->opened;
}

void end_process_range(std::uint64_t handle) {
  const auto lock = lock_ranges();
  process_ranges().erase(handle);
}

std::shared_ptr<const Provenance> take_provenance(bool of_launch) {
  if (thread_ranges == nullptr && !has_process_ranges) return nullptr;
  return std::make_shared<Provenance>(present_provenance(of_launch));
}

std::shared_ptr<const Provenance> take_captured_provenance(bool of_launch, std::uint64_t capture_began) {
  if (thread_ranges == nullptr && !has_process_ranges) return nullptr;
  Provenance provenance = present_provenance(of_launch);
  std::erase_if(provenance.path, [&](const auto& range) { return range->opened < capture_began; });
  return std::make_shared<Provenance>(std::move(provenance));
}

std::shared_ptr<const Provenance> ReplayedRanges::of_node(const Provenance* captured) {
  if (now_ == nullptr && captured == nullptr) return nullptr;
  Provenance node = now_ != nullptr ? *now_ : Provenance{};
  if (!std::exchange(is_first_, false)) node.names.clear();
  if (captured != nullptr) {
    node.caller = captured->caller;
    node.names.insert(node.names.end(), captured->names.begin(), captured->names.end());
    for (const std::shared_ptr<NamedRange>& range : captured->path) {
      std::shared_ptr<NamedRange>& call = calls_[range.get()];
      if (call == nullptr)
        call = std::make_shared<NamedRange>(NamedRange{range->kind, range->name, range->detail, range->caller});
      node.path.push_back(call);
    }
  }
  return std::make_shared<Provenance>(std::move(node));
}

void RangeSender::send(Connection& connection, const Provenance* provenance) {
  if (provenance == nullptr && sent_.empty()) return;
  const Provenance nothing;
  const Provenance& known = provenance != nullptr ? *provenance : nothing;
  // The last level is kept for the operator that a launch from Python stands for.
  const std::span path = std::span{known.path}.first(std::min<std::size_t>(known.path.size(), max_range_depth - 1));
  if (path.size() < known.path.size() && !std::exchange(warned_, true)) connection.post(protocol::RangesTooDeep{});

  const auto kept = static_cast<std::size_t>(std::ranges::mismatch(sent_, path).in2 - path.begin());
  if (kept < sent_.size()) connection.post(protocol::LeaveRanges{static_cast<std::uint32_t>(sent_.size() - kept)});
  sent_.resize(kept);
  for (const std::shared_ptr<NamedRange>& range : path.subspan(kept)) {
    const protocol::EnterRange request{range->kind, std::exchange(range->was_sent, true), range->caller.line};
    post_with_texts(connection, request, {range->name, range->detail, range->caller.file});
    sent_.push_back(range);
  }
  for (const MemoryName& part : known.names)
    connection.post(protocol::NameMemory{part.address, part.bytes}, text_payload(part.name));
  if (known.caller.line != 0) connection.post(protocol::CalledFrom{known.caller.line}, text_payload(known.caller.file));
}

}  // namespace warpsight::cuda::client
