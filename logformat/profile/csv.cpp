#include "logformat/profile/csv.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>

#include "support/text.h"

namespace warpsight::log {

std::optional<std::string_view> CsvReader::next_line() {
  if (text_.empty()) return std::nullopt;
  const std::string_view line = text_.substr(0, text_.find_first_of("\r\n"));
  text_.remove_prefix(line.size());
  if (text_.starts_with('\r')) text_.remove_prefix(1);
  if (text_.starts_with('\n')) text_.remove_prefix(1);
  ++lines_read_;
  return line;
}

std::vector<std::string> CsvReader::record_from(std::string_view line) {
  where.line = lines_read_;
  std::string record{line};
  auto quotes = std::ranges::count(line, '"');
  // Taken for the start of a field, such a quote would swallow the rows up to the next one.
  if (quotes % 2 != 0 && !line.starts_with('"') && record.find(std::string{separator, '"'}) == std::string::npos)
    throw InputError(where, "a quote stands in the middle of a field; put the whole field in quotes");
  while (quotes % 2 != 0) {
    const std::optional<std::string_view> more = next_line();
    if (!more || record.size() > line.size() + longest_record)
      throw InputError(where, "a quote is not closed; the file may be cut off");
    quotes += std::ranges::count(*more, '"');
    record.append("\n").append(*more);
  }
  return fields_of(std::move(record));
}

std::vector<std::string> CsvReader::fields_of(std::string record) const {
  boost::replace_all(record, "\u00a0", " ");  // A no-break space, as spreadsheets and web pages leave them.
  const boost::escaped_list_separator<char> dialect{"", std::string(1, separator), "\""};
  std::vector<std::string> fields;
  for (const std::string& field : boost::tokenizer<boost::escaped_list_separator<char>>{record, dialect})
    fields.emplace_back(trim(field));
  return fields;
}

}  // namespace warpsight::log
