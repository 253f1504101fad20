#include <fmt/core.h>

#include "engine/cli/command.h"
#include "logformat/report/chrome_trace.h"
#include "logformat/report/records.h"
#include "logformat/report/stats.h"
#include "support/error.h"

namespace warpsight::cli {
namespace {

class ExportCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"LOG", "", &path_, "A finished, live or crashed log", true},
             {"-o,--output", "FILE", &output_, "A Chrome trace (.json), or what --detail recorded (.csv)", true},
             {"-m,--metric", "METRIC", &formulas_,
              "A metric or formula to include; by default all ratios and the warp states"},
             {"--range", "FROM:TO", &range_, "Only these cycles"},
             {"--records", "KIND", &records_,
              "For CSV: accesses (each lane's address; the default), instructions, requests or DRAM's commands"},
             {"--sm", "N", &sm_, "For CSV: only this SM's"}},
            {"warpsight export add.h5 -o add.json", "warpsight export detail.h5 -o addresses.csv"}};
  }

  int run() override {
    if (output_.ends_with(".csv")) return write_records();
    if (!output_.ends_with(".json"))
      throw InputError(Location{output_}, "a trace's name must end in .json, and that of records in .csv");
    if (!records_.empty() || sm_) throw InputError("--records and --sm are for a .csv file");
    const log::ChromeTraceQuery query{range(), formulas_};
    log::Reader reader{path_};
    for (const std::string& warning : log::write_chrome_trace(reader, query, output_))
      fmt::print(stderr, "warpsight: warning: {}\n", warning);
    return exit_success;
  }

 private:
  log::Range range() const { return range_.empty() ? log::Range{} : log::parse_range(range_); }

  int write_records() const {
    if (!formulas_.empty()) throw InputError("records have no metrics; `warpsight plot -o FILE.csv` writes those");
    log::RecordsQuery query{.range = range()};
    if (!records_.empty()) query.kind = log::parse_record_kind(records_);
    if (sm_) query.sm = static_cast<std::uint32_t>(std::min<std::uint64_t>(*sm_, log::none - 1));
    log::Reader reader{path_};
    log::write_records_csv(reader, query, output_);
    return exit_success;
  }

  std::string path_, output_, range_, records_;
  std::optional<std::uint64_t> sm_;
  std::vector<std::string> formulas_;
};

const Registration<ExportCommand> export_registration{"export",
                                                      "Write a Chrome trace for Perfetto, or an address trace as CSV"};

}  // namespace
}  // namespace warpsight::cli
