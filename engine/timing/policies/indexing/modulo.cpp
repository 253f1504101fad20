#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

class ModuloIndexing final : public Indexing {
 public:
  void resize(std::uint32_t sets) override { sets_ = sets; }
  std::uint32_t set_of(LineNumber line) const override { return static_cast<std::uint32_t>(line % sets_); }

  void serialize(Archive& /*archive*/) override {}

 private:
  std::uint32_t sets_ = 1;
};

const Registration<Indexing, ModuloIndexing> modulo{
    "modulo", "The line's number modulo the number of sets, so strides can collide"};

}  // namespace
}  // namespace warpsight::timing
