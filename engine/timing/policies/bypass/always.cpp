#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

class AlwaysBypass final : public Bypass {
 public:
  bool bypasses(const CacheAccess& /*access*/) override { return true; }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<Bypass, AlwaysBypass> always{"always", "No read that misses gets a line"};

}  // namespace
}  // namespace warpsight::timing
