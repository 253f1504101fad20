#include "engine/cuda/client/driver_contexts.h"

#include <bit>
#include <utility>

#include "engine/cuda/client/entry.h"

namespace warpsight::cuda::client {
namespace {

/// It has no destructor, since static destructors make calls too.
struct ContextStack {
  std::array<DriverContext*, 256> contexts{};
  unsigned depth = 0;
};
thread_local ContextStack context_stack;

}  // namespace

void DriverContext::Settings::set_flags(unsigned chosen) {
  constexpr unsigned known = 0xff, ways_to_wait = 7;
  require(chosen <= known && std::popcount(chosen & ways_to_wait) <= 1);
  flags = chosen;
}

DriverContext& DriverContexts::create(unsigned flags) {
  DriverContext made{++last_id_, true};
  made.settings.set_flags(flags);
  push(*contexts_.add(made));
  return *top();
}

DriverContext& DriverContexts::at(const DriverContext* handle) const {
  DriverContext* found = contexts_.find(handle);
  require(found != nullptr, Status::InvalidContext);
  return *found;
}

bool DriverContexts::any_active() const {
  return !contexts_.where([](const DriverContext& context) { return context.active; }).empty();
}

void DriverContexts::retain_primary() {
  ++primary_references_;
  primary_->active = true;
}

bool DriverContexts::release_primary() {
  require(primary_references_ > 0, Status::InvalidContext);
  if (--primary_references_ > 0) return false;
  runtime_has_reference_ = false;
  return true;
}

void DriverContexts::bind_primary() {
  if (!std::exchange(runtime_has_reference_, true)) ++primary_references_;
  primary_->active = true;
  replace_top(primary_);
}

DriverContext* DriverContexts::top() {
  return context_stack.depth == 0 ? nullptr : context_stack.contexts[context_stack.depth - 1];
}

void DriverContexts::push(DriverContext& context) {
  require(context_stack.depth < context_stack.contexts.size(), Status::OutOfMemory);
  context_stack.contexts[context_stack.depth++] = &context;
}

DriverContext& DriverContexts::pop() {
  require(context_stack.depth > 0, Status::InvalidContext);
  return *context_stack.contexts[--context_stack.depth];
}

void DriverContexts::replace_top(DriverContext* context) {
  if (context_stack.depth > 0) pop();
  if (context != nullptr) push(*context);
}

DriverContext& DriverContexts::current() {
  if (!in_driver_call() && &current_or_primary() == primary_) bind_primary();
  require(top() != nullptr, Status::InvalidContext);
  require(top()->active, Status::ContextDestroyed);
  return *top();
}

}  // namespace warpsight::cuda::client
