#include <fstream>
#include <sstream>
#include <stdexcept>

#include "tests/validation/conformance/suite.h"

namespace warpsight::conformance {
namespace {

vector<string> split(const string& text, char separator) {
  vector<string> parts;
  std::istringstream stream(text);
  for (string part; std::getline(stream, part, separator);)
    if (!part.empty()) parts.push_back(part);
  return parts;
}

vector<u64> parse_hex_list(const string& text) {
  vector<u64> values;
  for (const string& word : split(text, ' ')) values.push_back(std::stoull(word, nullptr, 16));
  return values;
}

Output parse_output(const string& type, unsigned lanes) {
  static const std::map<string, Output> types = {{"b8", {8}},
                                                 {"b16", {16}},
                                                 {"b32", {32}},
                                                 {"b64", {64}},
                                                 {"f16", {16, 1, 10}},
                                                 {"bf16", {16, 1, 7}},
                                                 {"f32", {32, 1, 23}},
                                                 {"f64", {64, 1, 52}},
                                                 {"e5m2", {8, 1, 2}},
                                                 {"tf32", {32, 1, 23, 13}},
                                                 {"e4m3", {8, 1, 3, 0, true}}};
  Output output = types.at(type);
  output.lanes = lanes;
  return output;
}

Form parse_form(const Suite& suite, const vector<string>& words, const string& title) {
  Form form;
  form.kernel = words.at(1);
  form.title = title;
  for (size_t i = 2; i < words.size(); ++i) {
    const vector<string> pair = split(words[i], '=');
    const string &key = pair.at(0), &value = pair.at(1);
    if (key == "in" || key == "out") {
      for (const string& operand : split(value, ',')) {
        const vector<string> parts = split(operand, '*');
        const unsigned lanes = parts.size() > 1 ? std::stoul(parts[1]) : 1;
        if (key == "in")
          form.in.push_back({&suite.pools.at(parts.at(0)), lanes});
        else
          form.out.push_back(parse_output(parts.at(0), lanes));
      }
    } else if (key == "cases")
      form.cases = std::stoul(value);
    else if (key == "tuples")
      form.tuples = &suite.tuples.at(value);
    else if (key == "threads")
      form.threads = std::stoul(value);
    else if (key == "warp")
      form.warp = true;
    else if (key == "ulp")
      form.ulp = std::stod(value);
    else if (key == "rel")
      form.rel = std::stod(value);
    else if (key == "abs")
      form.abs = std::stod(value);
    else
      throw std::runtime_error("unknown key " + key);
  }
  if (form.cases == 0 || form.cases % form.threads != 0 || form.in.empty() || form.out.empty())
    throw std::runtime_error("incomplete form");
  return form;
}

}  // namespace

void read_suite(const string& path, Suite& suite) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  size_t number = 0;
  for (string line; std::getline(file, line);) {
    ++number;
    if (line.rfind("// @", 0) != 0) continue;
    try {
      const size_t colon = line.find(" : ");
      const vector<string> words = split(line.substr(4, colon - 4), ' ');
      const string rest = colon == string::npos ? "" : line.substr(colon + 3);
      if (words.at(0) == "pool") {
        Pool& pool = suite.pools[words.at(1)];
        pool.bits = std::stoul(words.at(2));
        pool.rule = words.at(3);
        for (size_t i = 4; i < words.size(); ++i) pool.args.push_back(std::stoll(words[i]));
        pool.edges = parse_hex_list(rest);
        if (pool.edges.empty()) throw std::runtime_error("empty pool");
      } else if (words[0] == "tuples") {
        suite.tuples[words.at(1)] = parse_hex_list(rest);
      } else {
        suite.forms.push_back(parse_form(suite, words, rest));
      }
    } catch (const std::exception& error) {
      throw std::runtime_error(path + ":" + std::to_string(number) + ": bad manifest line: " + error.what());
    }
  }
  if (suite.forms.empty()) throw std::runtime_error(path + " holds no forms");
}

}  // namespace warpsight::conformance
