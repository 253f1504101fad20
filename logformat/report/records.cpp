#include "logformat/report/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>
#include <system_error>

#include "logformat/analysis/text.h"
#include "support/error.h"
#include "support/output.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

/// Rows are added a field at a time, so each column is declared where its value is worked out.
class RecordTable {
 public:
  using Form = RecordColumn::Form;

  void start_row() { next_ = 0; }
  void add(const char* heading, std::uint64_t value, Form form = Form::Number) {
    column(heading, form).values.push_back(value);
  }
  void add_if(const char* heading, bool present, std::uint64_t value) {
    add(heading, present ? value : RecordColumn::absent, Form::Optional);
  }
  void add(const char* heading, std::string_view name) {
    RecordColumn& own = column(heading, Form::Name);
    auto& places = places_[next_ - 1];
    auto place = places.find(name);
    if (place == places.end()) {
      place = places.emplace(name, own.names.size()).first;
      own.names.emplace_back(name);
    }
    own.values.push_back(place->second);
  }

  std::vector<RecordColumn> columns;

 private:
  RecordColumn& column(const char* heading, Form form) {
    if (next_ == columns.size()) {
      columns.push_back({heading, form});
      places_.emplace_back();
    }
    return columns[next_++];
  }

  std::size_t next_ = 0;
  std::vector<std::map<std::string, std::size_t, std::less<>>> places_;
};

template <class Names>
std::string_view name_among(const Names& names, std::size_t index) {
  return index < names.size() ? std::string_view{names[index]} : "";
}

class RecordReader {
 public:
  RecordReader(Reader& reader, const RecordsQuery& query) : reader_(reader), catalog_(reader.catalog()), query_(query) {
    if (catalog_.details.empty())
      throw InputError({reader.path()}, "this log has no records of instructions; run it again with --detail FROM:TO");
    if (query.sm != none && query.sm >= catalog_.run.chip.sms)
      throw InputError({reader.path()},
                       fmt::format("there is no SM {}; the last is {}", query.sm, catalog_.run.chip.sms - 1));
  }

  /// A batch's worth at a time, which bounds the memory that decoding takes.
  std::vector<Range> windows() const {
    std::set<std::uint64_t> ends;
    for (const BatchInfo& batch : catalog_.details) ends.insert(std::min(batch.last_cycle + 1, query_.range.to));
    std::vector<Range> all;
    for (const std::uint64_t end : ends) {
      const std::uint64_t start = all.empty() ? query_.range.from : all.back().to;
      if (end > start) all.push_back({start, end});
    }
    return all;
  }

  void read(Range window, RecordTable& table) const {
    if (query_.kind == RecordsQuery::Kind::Commands) return read_commands(window, table);
    Detail detail = reader_.detail(window, query_.sm);
    const auto in_window = [&](std::uint64_t cycle) { return cycle >= window.from && cycle < window.to; };
    const auto order = [](const IssueRecord& issue) { return std::tuple{issue.cycle, issue.sm, issue.warp}; };
    std::ranges::stable_sort(detail.issues, {}, order);
    if (query_.kind != RecordsQuery::Kind::Requests) {
      for (const IssueRecord& issue : detail.issues) {
        if (!in_window(issue.cycle)) continue;
        query_.kind == RecordsQuery::Kind::Accesses ? add_accesses(issue, detail, table)
                                                    : add_instruction(issue, table);
      }
      return;
    }
    const auto order_of_request = [](const RequestRecord& own) {
      return std::tuple{own.issue_cycle, own.sm, own.warp};
    };
    std::ranges::stable_sort(detail.requests, {}, order_of_request);
    for (const RequestRecord& request : detail.requests) {
      if (!in_window(request.issue_cycle)) continue;
      const auto issue = std::ranges::lower_bound(detail.issues, order_of_request(request), {}, order);
      add_request(request,
                  issue != detail.issues.end() && order(*issue) == order_of_request(request) ? &*issue : nullptr,
                  table);
    }
  }

  [[noreturn]] void refuse_empty() const {
    Range recorded{Range{}.to, 0};
    for (const BatchInfo& batch : catalog_.details)
      recorded = {std::min(recorded.from, batch.first_cycle), std::max(recorded.to, batch.last_cycle + 1)};
    throw InputError({reader_.path()}, fmt::format("no record matches; the log has them from cycle {} to {}",
                                                   recorded.from, recorded.to));
  }

 private:
  void add_code(const IssueRecord* issue, RecordTable& table) const {
    const ProgramInfo* program = issue != nullptr ? catalog_.program_of(issue->kernel) : nullptr;
    const bool known = program != nullptr && issue->instruction < program->instructions.size();
    const InstructionInfo* code = known ? &program->instructions[issue->instruction] : nullptr;
    table.add_if("instruction", issue != nullptr, issue != nullptr ? issue->instruction : 0);
    table.add("opcode", known ? std::string_view{code->opcode} : "");
    table.add("file", known ? name_among(program->files, code->shown.file) : "");
    table.add_if("line", known, known ? code->shown.line : 0);
  }

  void read_commands(Range window, RecordTable& table) const {
    using Kind = DramCommand::Kind;
    constexpr std::uint64_t parts = DramCommand::parts_of_cycle;
    std::vector<DramCommand> commands = reader_.detail(window, none).commands;
    std::ranges::stable_sort(commands, {}, &DramCommand::time);
    for (const DramCommand& command : commands) {
      const std::uint64_t cycle = command.time / parts;
      if (cycle < window.from || cycle >= window.to || (query_.sm != none && command.sm != query_.sm)) continue;
      table.start_row();
      table.add("cycle", cycle);
      table.add("thousandths", command.time % parts * 1000 / parts);
      table.add("channel", command.channel);
      table.add("pseudo_channel", command.pseudo_channel);
      table.add("group", command.group);
      table.add("bank", command.bank);
      table.add("command", name_among(std::array{"activate", "read", "write", "precharge", "refresh"},
                                      static_cast<std::size_t>(command.kind)));
      table.add_if("row", command.kind != Kind::Precharge && command.kind != Kind::Refresh, command.row);
      const bool serves = command.kernel != none;
      const IssueRecord issue{.kernel = command.kernel, .instruction = command.instruction};
      table.add_if("queued", serves, command.queued / parts);
      table.add_if("sm", serves, command.sm);
      table.add_if("kernel", serves, command.kernel);
      add_code(serves ? &issue : nullptr, table);
    }
  }

  void start_row(const IssueRecord& issue, RecordTable& table) const {
    table.start_row();
    table.add("cycle", issue.cycle);
    table.add("sm", issue.sm);
    table.add("warp", issue.warp);
    table.add("kernel", issue.kernel);
    table.add("block", issue.block);
    table.add("warp_in_block", issue.warp_in_block);
    add_code(&issue, table);
    constexpr std::array spaces{"", "global", "shared", "local", "constant", "texture"};
    table.add("space", name_among(spaces, static_cast<std::size_t>(issue.space)));
  }

  void add_instruction(const IssueRecord& issue, RecordTable& table) const {
    start_row(issue, table);
    table.add("lanes", issue.lanes, RecordTable::Form::Hexadecimal);
    table.add("waited", issue.waited);
    const bool has_stall = issue.waited > 0 && states_ != none;
    table.add("stall", has_stall ? name_among(catalog_.schema.metrics[states_].categories, issue.stall) : "");
    table.add_if("latency", issue.latency > 0, issue.latency);
  }

  void add_accesses(const IssueRecord& issue, const Detail& detail, RecordTable& table) const {
    for (std::uint32_t lane = 0, next = issue.first_address; lane < 32; ++lane) {
      if ((issue.address_lanes >> lane & 1) == 0) continue;
      start_row(issue, table);
      table.add("lane", lane);
      table.add("address", detail.addresses.at(next++), RecordTable::Form::Hexadecimal);
      table.add("bytes", issue.lane_bytes);
    }
  }

  void add_request(const RequestRecord& request, const IssueRecord* issue, RecordTable& table) const {
    table.start_row();
    table.add("cycle", request.issue_cycle);
    table.add("sm", request.sm);
    table.add("warp", request.warp);
    table.add_if("kernel", issue != nullptr, issue != nullptr ? issue->kernel : 0);
    add_code(issue, table);
    table.add("kind", name_among(std::array{"load", "store", "atomic"}, static_cast<std::size_t>(request.kind)));
    table.add("address", request.address, RecordTable::Form::Hexadecimal);
    table.add("sectors", request.sectors, RecordTable::Form::Hexadecimal);
    table.add_if("slice", request.slice != none, request.slice);
    table.add_if("channel", request.channel != none, request.channel);
    for (const auto& [heading, cycle] : {std::pair{"l1_cycle", request.l1_cycle},
                                         {"l2_cycle", request.l2_cycle},
                                         {"dram_cycle", request.dram_cycle},
                                         {"reply_cycle", request.reply_cycle},
                                         {"done_cycle", request.done_cycle}})
      table.add_if(heading, cycle != 0, cycle);
  }

  Reader& reader_;
  const Catalog& catalog_;
  RecordsQuery query_;
  std::uint32_t states_ = reader_.layout().find_metric("sm.warp_states");
};

std::string csv_rows(std::vector<RecordColumn> columns) {
  for (RecordColumn& column : columns) {
    for (std::string& name : column.names) name = csv_field(name);
  }
  std::string text;
  for (std::size_t row = 0; row < columns[0].values.size(); ++row) {
    for (const RecordColumn& column : columns) {
      const std::uint64_t value = column.values[row];
      if (column.form == RecordColumn::Form::Name) {
        text += column.names[value];
      } else if (column.form == RecordColumn::Form::Hexadecimal) {
        text += fmt::format("{:#x}", value);
      } else if (value != RecordColumn::absent) {
        text += std::to_string(value);
      }
      text += &column == &columns.back() ? '\n' : ',';
    }
  }
  return text;
}

}  // namespace

RecordsQuery::Kind parse_record_kind(const std::string& name) {
  const std::vector<std::string> names{"accesses", "instructions", "requests", "commands"};
  const auto found = std::ranges::find(names, lowercase(name));
  if (found == names.end())
    throw InputError(fmt::format("there are no records \"{}\"; choose one of: {}", name, join(names)));
  return static_cast<RecordsQuery::Kind>(found - names.begin());
}

std::vector<RecordColumn> read_records(Reader& reader, const RecordsQuery& query) {
  const RecordReader records{reader, query};
  RecordTable table;
  for (const Range window : records.windows()) records.read(window, table);
  if (table.columns.empty()) records.refuse_empty();
  return std::move(table.columns);
}

void write_records_csv(Reader& reader, const RecordsQuery& query, const std::string& path) {
  const RecordReader records{reader, query};
  check_output(path, files_starting_with("a table of records", {"cycle,sm,warp,", "cycle,thousandths,"}),
               {reader.path()});
  Draft draft{path};
  std::ofstream out{draft.path(), std::ios::binary};
  std::vector<std::string> headings;
  for (const Range window : records.windows()) {
    RecordTable table;
    records.read(window, table);
    if (table.columns.empty()) continue;
    if (headings.empty()) {
      for (const RecordColumn& column : table.columns) headings.push_back(column.heading);
      out << join(headings, ",") << '\n';
    }
    out << csv_rows(std::move(table.columns));
  }
  if (headings.empty()) records.refuse_empty();
  out.close();
  if (!out) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  draft.publish();
}

}  // namespace warpsight::log
