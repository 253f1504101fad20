#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "engine/cuda/client/error.h"

namespace warpsight::cuda::client {

/// Owns objects whose addresses the program holds as handles, so that a stale handle is an error and not a crash.
template <class T>
class Handles {
 public:
  T* add(T object = {}) {
    auto owned = std::make_unique<T>(std::move(object));
    T* handle = owned.get();
    objects_.emplace(handle, std::move(owned));
    return handle;
  }

  T* find(const void* handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second.get();
  }

  T& at(const void* handle) const {
    T* object = find(handle);
    require(object != nullptr, Status::InvalidHandle);
    return *object;
  }

  void remove(const void* handle) { require(objects_.erase(handle) == 1, Status::InvalidHandle); }

  template <class Predicate>
  std::vector<T*> where(const Predicate& predicate) const {
    std::vector<T*> found;
    for (const auto& entry : objects_) {
      if (predicate(*entry.second)) found.push_back(entry.second.get());
    }
    return found;
  }

  template <class Predicate>
  void remove_if(const Predicate& predicate) {
    std::erase_if(objects_, [&](const auto& entry) { return predicate(*entry.second); });
  }

 private:
  std::unordered_map<const void*, std::unique_ptr<T>> objects_;
};

}  // namespace warpsight::cuda::client
