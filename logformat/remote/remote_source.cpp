#include "logformat/remote/remote_source.h"

#include <algorithm>

#include "logformat/remote/connection.h"
#include "logformat/store/codec.h"
#include "logformat/store/detail.h"
#include "logformat/store/events.h"
#include "logformat/store/pipeline_store.h"

namespace warpsight::log {
namespace {

/// While a host is down, a viewer that polls starts ssh no more often than this.
constexpr std::chrono::seconds retry_period{2};

void expect_shape(bool fits) {
  if (!fits) throw StoreError("the server's answer does not fit the question");
}

class RemoteSource final : public LogSource {
 public:
  explicit RemoteSource(RemotePath where) : where_(std::move(where)) {
    refresh();
    layout_ = stored_layout(catalog_);
  }

  bool refresh() override {
    if (!catalog_.live()) return false;
    const auto update = ask<CatalogUpdate>(Call::Refresh, events_.size);
    const bool changed = !update.events.empty() || update.status != catalog_.status ||
                         update.cycles != catalog_.cycles || update.samples != catalog_.samples;
    apply_events(update.events, catalog_);
    events_ = {events_.size + update.events.size(),
               checksum(update.events.data(), update.events.size(), events_.checksum)};
    catalog_.status = update.status;
    catalog_.crashed = update.crashed;
    catalog_.samples = update.samples;
    catalog_.blocks = update.blocks;
    catalog_.host_seconds = update.host_seconds;
    advance_to(update.cycles, catalog_);
    return changed;
  }

  const Catalog& catalog() const override { return catalog_; }
  const Layout& layout() const override { return layout_; }

  Totals totals(Range range) override {
    auto answer = ask<Totals>(Call::Totals, range);
    expect_shape(answer.counts.size() == layout_.columns());
    return answer;
  }

  std::vector<SparseCount> totals_by(Subject subject, Range range) override {
    auto answer = ask<std::vector<SparseCount>>(Call::TotalsBy, subject, range);
    for (const SparseCount& count : answer) expect_shape(count.column < layout_.columns());
    return answer;
  }

  Counts totals_by_unit(Term term, Range range) override {
    auto answer = ask<Counts>(Call::TotalsByUnit, term, range);
    expect_shape(answer.size() == layout_.place(term.metric).units);
    return answer;
  }

  Series series(const SeriesQuery& query) override {
    auto answer = ask<Series>(Call::Series, query);
    expect_shape(answer.terms == query.terms.size() && answer.groups == groups_of(query, layout_) &&
                 answer.bins.size() + 1 == std::max<std::size_t>(query.edges.size(), 1) &&
                 answer.counts.size() == answer.bins.size() * answer.groups * answer.terms &&
                 answer.extremes.size() == (query.signal == none ? 0 : answer.bins.size()));
    return answer;
  }

  std::vector<Extremes> extremes(const ExtremesQuery& query) override {
    auto answer = ask<std::vector<Extremes>>(Call::Extremes, query);
    const std::size_t rows = rows_of(query, layout_);
    expect_shape(answer.size() % rows == 0 && answer.size() <= query.bins.size() * rows &&
                 answer.empty() == query.bins.empty());
    return answer;
  }

  BlocksInRange blocks(Range range, std::uint64_t limit) override {
    return ask<BlocksInRange>(Call::Blocks, range, limit);
  }
  Detail detail(Range range, std::uint32_t sm) override {
    return decode_detail(ask<std::string>(Call::Detail, range, sm));
  }
  AddressMap addresses(const AddressQuery& query) override {
    auto answer = ask<AddressMap>(Call::Addresses, query);
    expect_shape(answer.rows <= query.most_rows &&
                 answer.sectors.size() == answer.rows * (std::max<std::size_t>(query.edges.size(), 1) - 1));
    return answer;
  }
  PipelineInRange pipeline(Range range, std::uint64_t limit) override {
    const auto [bytes, too_many] = ask<std::pair<std::string, bool>>(Call::Pipeline, range, limit);
    return {decode_pipeline(bytes), too_many};
  }
  Snapshot snapshot(std::uint64_t index) override { return decode_snapshot(ask<std::string>(Call::Snapshot, index)); }
  std::optional<std::string> source(const std::string& path) override {
    return ask<std::optional<std::string>>(Call::Source, path);
  }

 private:
  void connect() {
    if (std::chrono::steady_clock::now() < retry_time_) throw ConnectionError(failure_);
    try {
      auto connection = std::make_unique<Connection>(where_.host);
      connection->exchange(encode(Call::Open, where_.path, events_.size, events_.checksum), true);
      connection_ = std::move(connection);
    } catch (const ConnectionError& error) {
      failure_ = error.what();
      retry_time_ = std::chrono::steady_clock::now() + retry_period;
      throw;
    }
  }

  template <class Result, class... Arguments>
  Result ask(Call call, const Arguments&... arguments) {
    if (connection_ == nullptr) connect();
    try {
      return connection_->call<Result>(call, arguments...);
    } catch (const ConnectionError&) {
      connection_.reset();
      throw;
    }
  }

  RemotePath where_;
  std::unique_ptr<Connection> connection_;
  std::string failure_;
  std::chrono::steady_clock::time_point retry_time_;
  ValidExtent events_;
  Catalog catalog_;
  Layout layout_;
};

}  // namespace

std::unique_ptr<LogSource> open_remote(const RemotePath& where) { return std::make_unique<RemoteSource>(where); }

}  // namespace warpsight::log
