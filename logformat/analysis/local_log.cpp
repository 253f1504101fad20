#include "logformat/analysis/local_log.h"

#include "logformat/analysis/formula.h"

namespace warpsight::log {
namespace {

SampleRate rate_of_formula(const ExtremesQuery& query, const Layout& layout, const ChipInfo& chip) {
  const auto formula = std::make_shared<const Formula>(query.formula, layout, chip.core_hz);
  require_fit(formula->terms() == query.counts.terms);
  const bool one_unit = query.counts.split == SeriesQuery::Split::Units;
  return {formula->factor(one_unit), [formula, one_unit](CountsView counts, double cycles, double slowness) {
            return formula->rate(counts, {cycles, cycles, slowness, slowness}, one_unit);
          }};
}

}  // namespace

std::unique_ptr<LocalSource> open_local(const std::string& path) try {
  return std::make_unique<LocalSource>(path, rate_of_formula);
} catch (const StoreError& error) {
  throw damaged_log(path, error);
}

}  // namespace warpsight::log
