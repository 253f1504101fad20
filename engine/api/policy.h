#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <typeindex>

#include "engine/api/launches.h"
#include "engine/api/tally.h"
#include "engine/base/archive.h"
#include "engine/base/bits.h"
#include "engine/config/gpu_config.h"

namespace warpsight::timing {

class CacheView;

/// A number that users give as `policies.POLICY.NAME`.
struct PolicySetting {
  std::string name, description;
  double fallback = 0, minimum = 0, maximum = 0;
};

/// What a policy's constructor may ask for. The context ends with the constructor, but all that it refers to outlives
/// the policy.
class PolicyContext {
 public:
  /// Declares one of the policy's settings, and returns its value.
  virtual double setting(const PolicySetting& setting) = 0;

  /// The cache that the policy serves. For a warp scheduler, its SM's L1. Other policies have none, and get an error.
  virtual const CacheView& cache() const = 0;

  /// One T for all policies of this SM, slice or channel. An SM's warp schedulers can so act as one.
  template <class T>
  T& shared() {
    std::shared_ptr<void>& object = shared_object(typeid(T));
    if (object == nullptr) object = std::make_shared<T>();
    return *static_cast<T*>(object.get());
  }

  const config::GpuConfig& config;
  const Launches& launches;
  std::string_view instance;  ///< The setting that chose it, such as "l2.prefetcher".
  unsigned unit;              ///< The number of its SM, slice or channel.
  unsigned sub_core;          ///< Of a warp scheduler, within its SM.
  MetricGroup metrics;        ///< For declaring its own counters, whose names begin with the policy's.
  Tally& tally;               ///< Where it counts.

 protected:
  struct Place {
    std::string_view instance;
    unsigned unit, sub_core;
  };

  PolicyContext(const config::GpuConfig& gpu, const Launches& all, Place place, MetricGroup group, Tally& counts)
      : config(gpu),
        launches(all),
        instance(place.instance),
        unit(place.unit),
        sub_core(place.sub_core),
        metrics(std::move(group)),
        tally(counts) {}
  ~PolicyContext() = default;

 private:
  virtual std::shared_ptr<void>& shared_object(std::type_index type) = 0;
};

/// The base of every kind of policy. Each unit has an object of its own, which one host thread calls at a time.
class Policy {
 public:
  virtual ~Policy() = default;

  /// Lists for a checkpoint all that changes as it runs, as in `archive(clock_, table_)`. It is called between
  /// launches. A run can have checkpoints only if each of its policies and observers overrides this, if only to do
  /// nothing.
  virtual void serialize(Archive& /*archive*/) {}
};

}  // namespace warpsight::timing
