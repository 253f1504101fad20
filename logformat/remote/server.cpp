#include <cstdlib>

#include "logformat/analysis/local_log.h"
#include "logformat/remote/protocol.h"
#include "logformat/remote/remote.h"
#include "logformat/store/detail.h"
#include "logformat/store/pipeline_store.h"

namespace warpsight::log {
namespace {

constexpr std::uint32_t largest_request = 64 << 20;

/// No shell sees the path, so its tilde is expanded here.
std::string with_home(const std::string& path) {
  const char* home = std::getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

class Server {
 public:
  std::string answer(const std::string& request) {
    try {
      Decoder arguments{request};
      return encode(Verdict::Done) + result_of(arguments.next<Call>(), arguments);
    } catch (const StoreError& error) {
      return encode(Verdict::BadInput, std::string{damaged_log(path_, error).what()});
    } catch (const InputError& error) {
      return encode(Verdict::BadInput, std::string{error.what()});
    } catch (const std::exception& error) {
      return encode(Verdict::Failed, std::string{error.what()});
    }
  }

 private:
  LocalSource& log() {
    if (!log_) throw std::invalid_argument("no log is open");
    return *log_;
  }

  /// A client that connects again names the events that it has, since another log may have taken the path.
  void open(Decoder& arguments) {
    path_ = with_home(arguments.next<std::string>());
    ValidExtent known;
    arguments(known.size, known.checksum);
    log_.reset();  // HDF5 gives wrong data if a live file is open twice.
    log_ = open_local(path_);
    if (known.size == 0) return;
    const std::string events = log_->events_from(0);
    if (events.size() >= known.size && checksum(events.data(), known.size) == known.checksum) return;
    throw InputError(Location{path_}, "another log has replaced the one that was open");
  }

  CatalogUpdate update(std::uint64_t known_events) {
    log().refresh();
    const Catalog& now = log().catalog();
    return {log().events_from(known_events),
            now.status,
            now.crashed,
            now.cycles,
            now.samples,
            now.blocks,
            now.host_seconds};
  }

  std::string result_of(Call call, Decoder& arguments) {
    switch (call) {
      case Call::Open: open(arguments); return {};
      case Call::Refresh: return encode(update(arguments.next<std::uint64_t>()));
      case Call::Totals: return encode(log().totals(arguments.next<Range>()));
      case Call::TotalsBy: {
        const auto subject = arguments.next<Subject>();
        return encode(log().totals_by(subject, arguments.next<Range>()));
      }
      case Call::TotalsByUnit: {
        const auto term = arguments.next<Term>();
        return encode(log().totals_by_unit(term, arguments.next<Range>()));
      }
      case Call::Series: return encode(log().series(arguments.next<SeriesQuery>()));
      case Call::Extremes: return encode(log().extremes(arguments.next<ExtremesQuery>()));
      case Call::Blocks: {
        const auto range = arguments.next<Range>();
        return encode(log().blocks(range, arguments.next<std::uint64_t>()));
      }
      case Call::Detail: {
        const auto range = arguments.next<Range>();
        return encode(encode_detail(log().detail(range, arguments.next<std::uint32_t>())));
      }
      case Call::Addresses: return encode(log().addresses(arguments.next<AddressQuery>()));
      case Call::Pipeline: {
        const auto range = arguments.next<Range>();
        const PipelineInRange found = log().pipeline(range, arguments.next<std::uint64_t>());
        return encode(encode_pipeline(found.spans), found.too_many);
      }
      case Call::Snapshot: return encode(encode_snapshot(log().snapshot(arguments.next<std::uint64_t>())));
      case Call::Source: return encode(log().source(arguments.next<std::string>()));
      case Call::ListRuns: return encode(list_local_runs());
      case Call::Control: {
        const std::string path = with_home(arguments.next<std::string>());
        return encode(send_local_control(path, arguments.next<std::string>()));
      }
    }
    throw std::invalid_argument("this Warpsight does not know that request");
  }

  std::string path_;
  std::unique_ptr<LocalSource> log_;
};

}  // namespace

void serve() try {
  const Socket input{0};
  const Socket output{1};
  Server server;
  std::string received;
  for (bool open = output.send(std::string{greeting}.append(protocol_version)); open;) {
    const std::optional<std::string> request = take_frame(received, largest_request);
    open =
        request ? send_frame(output, server.answer(*request)) : wait_for({&input}, forever) && input.receive(received);
  }
} catch (const StoreError&) {
  throw InputError("`serve` answers another warpsight, which starts it through ssh for a log named HOST:PATH");
}

}  // namespace warpsight::log
