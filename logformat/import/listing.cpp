#include "logformat/import/listing.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "support/error.h"
#include "support/files.h"
#include "support/reach.h"

namespace warpsight::log {
namespace {

constexpr std::uint64_t largest_listing = 256 << 20;

template <class Value>
Value holding_at(const std::map<std::uint32_t, Value>& changes, std::uint32_t line) {
  const auto after = changes.upper_bound(line);
  return after == changes.begin() ? Value{} : std::prev(after)->second;
}

}  // namespace

PtxListing::PtxListing(std::filesystem::path folder, std::vector<std::string>& warnings) : folder_(std::move(folder)) {
  std::error_code ignored;
  try {
    const std::filesystem::path path = folder_ / "gpgpu_inst_stats.txt";
    if (std::filesystem::is_regular_file(path, ignored) && Reach{folder_ / "."}.covers(path))
      read_totals(path.string());
  } catch (const InputError& error) {
    warnings.push_back(error.what() + std::string{"; its totals are left out"});
    totals.clear();
    total_names.clear();
  }
  std::set<std::string> candidates;
  for (const auto& entry : ptx_) candidates.insert(program_.files[entry.first]);
  if (candidates.empty()) {
    for (const auto& file : std::filesystem::directory_iterator{folder_, ignored}) {
      if (file.path().extension() == ".ptx") candidates.insert(file.path().filename().string());
    }
  }
  if (candidates.size() > 1)
    warnings.emplace_back("CFLog does not say which of the PTX files its lines are in, so they have no text");
  main_file_ = add_ptx(candidates.size() == 1 ? *candidates.begin() : "PTX");
}

void PtxListing::read_totals(const std::string& path) {
  std::istringstream lines{read_text_file(path, largest_listing)};
  std::uint32_t number = 0;
  for (std::string text; std::getline(lines, text);) {
    std::istringstream words{text};
    std::string file, colon, word;
    std::uint32_t line = 0;
    if (++number == 1) {
      words >> file >> word >> colon;
      for (std::set<std::string> seen; words >> word && total_names.size() < 64;) {
        std::replace(word.begin(), word.end(), '/', '_');
        if (!seen.insert(word).second) throw InputError({path, number}, "two columns are called " + word);
        total_names.push_back(word);
      }
      continue;
    }
    if (!(words >> file)) continue;
    words >> line >> colon;
    const std::vector<std::uint64_t> values{std::istream_iterator<std::uint64_t>{words}, {}};
    if (colon != ":" || values.size() != total_names.size())
      throw InputError({path, number}, "expected `FILE LINE :` and a number for each column");
    const std::uint32_t index = add_ptx(file);
    totals.push_back({instruction_at(index, line), entry_at(index, line), values});
  }
}

std::uint32_t PtxListing::add_file(const std::string& name) {
  const auto known = std::find(program_.files.begin(), program_.files.end(), name);
  if (known != program_.files.end()) return static_cast<std::uint32_t>(known - program_.files.begin());
  // Only what lies beside the log is read: a stranger's PTX must not pull our own files into a log that is passed on.
  const std::filesystem::path path = folder_ / std::filesystem::path{name}.filename();
  std::error_code ignored;
  const bool present = std::filesystem::is_regular_file(path, ignored) && Reach{folder_ / "."}.covers(path);
  texts_.push_back(present ? read_text_file(path.string(), largest_listing) : "");
  program_.files.push_back(name);
  return static_cast<std::uint32_t>(program_.files.size() - 1);
}

std::uint32_t PtxListing::add_ptx(const std::string& name) {
  const std::uint32_t file = add_file(name);
  if (ptx_.contains(file)) return file;
  PtxIndex& index = ptx_[file];
  std::map<std::uint32_t, std::uint32_t> sources;
  std::istringstream lines{texts_[file]};
  std::uint32_t line = 0;
  for (std::string text; std::getline(lines, text);) {
    ++line;
    const std::size_t start = text.find_first_not_of(" \t");
    if (start == std::string::npos || text[start] != '.') continue;
    std::istringstream words{text};
    std::string word;
    SourcePoint point;
    words >> word;
    if (word == ".visible" || word == ".weak") words >> word;
    if (word == ".entry" || word == ".func") {
      std::string entry;
      if (word == ".entry") words >> entry;
      index.entries[line] = entry.substr(0, entry.find('('));
      index.origins[line] = {};
    } else if (word == ".loc" && words >> point.file >> point.line) {
      index.origins[line] = point;
    } else if (word == ".file" && words >> point.file && std::getline(words, word, '"') &&
               std::getline(words, word, '"')) {
      sources[point.file] = add_file(word);
    }
  }
  for (auto& origin : index.origins) {
    const auto source = sources.find(origin.second.file);
    origin.second = source == sources.end() ? SourcePoint{} : SourcePoint{source->second, origin.second.line};
  }
  return file;
}

std::uint32_t PtxListing::instruction_at(std::uint32_t file, std::uint32_t line) {
  const auto [place, is_new] =
      instructions_.try_emplace({file, line}, static_cast<std::uint32_t>(program_.instructions.size()));
  if (is_new) {
    InstructionInfo instruction{"", {file, line}, {file, line}};
    if (const SourcePoint origin = holding_at(ptx_.at(file).origins, line); origin.line != 0) {
      instruction.shown = origin;
      instruction.source = {origin};
    }
    program_.instructions.push_back(std::move(instruction));
  }
  return place->second;
}

std::string PtxListing::entry_at(std::uint32_t file, std::uint32_t line) const {
  return holding_at(ptx_.at(file).entries, line);
}

void PtxListing::write_to(Writer& writer) const {
  for (std::size_t file = 0; file < texts_.size(); ++file) {
    if (!texts_[file].empty()) writer.add_source(program_.files[file], texts_[file]);
  }
  writer.add_program(program_);
}

}  // namespace warpsight::log
