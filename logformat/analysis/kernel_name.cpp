#include "logformat/analysis/kernel_name.h"

#include <algorithm>
#include <cctype>
#include <span>

#include "support/demangle.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

using Tokens = std::vector<std::string>;

bool is_word_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || letter == '.' || byte >= 0x80;
}

bool is_number(const std::string& token) { return std::isdigit(static_cast<unsigned char>(token[0])) != 0; }

/// Words, "::" and single signs.
Tokens tokens_of(std::string text) {
  // Nsight Compute drops leading namespaces up to a sign, which leaves "unnamed>".
  for (const std::string_view noise : {"(anonymous namespace)::", "{anonymous}::", "<unnamed>::", "unnamed>::"}) {
    for (std::size_t at = 0; (at = text.find(noise, at)) != std::string::npos;) text.erase(at, noise.size());
  }
  Tokens tokens;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    for (end = at; end < text.size() && is_word_letter(text[end]);) ++end;
    if (end == at) end += text.compare(at, 2, "::") == 0 ? 2 : 1;
    if (text[at] != ' ') tokens.push_back(text.substr(at, end - at));
  }
  return tokens;
}

/// Where the bracket at `open` closes, or the end.
std::size_t closing_of(std::span<const std::string> tokens, std::size_t open) {
  const std::string& opening = tokens[open];
  const char* closing = opening == "(" ? ")" : ">";
  int depth = 0;
  for (; open < tokens.size(); ++open) {
    depth += (tokens[open] == opening) - (tokens[open] == closing);
    if (depth == 0) break;
  }
  return open;
}

/// What all spellings of a list of template arguments or of parameters agree on.
Tokens essence_of(std::span<const std::string> tokens) {
  static const Tokens ignored{"const", "volatile", "__restrict__", "__restrict", "restrict", "struct", "class",
                              "enum",  "operator", "::",           "{",          "}",        "[",      "]",
                              "#"};
  Tokens words;
  const auto is = [&](std::size_t at, const char* token) { return at < tokens.size() && tokens[at] == token; };
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string& token = tokens[at];
    if (token == "(" && is(at + 1, "instance")) {
      // A lambda's number: "[lambda(int) (instance 2)]" is "{lambda(int)#2}".
      ++at;
    } else if (token == "(") {
      // A cast, or the parameters of a lambda or of the function around it.
      at = closing_of(tokens, at);
    } else if (is_number(token)) {
      words.push_back(token.substr(0, token.find_last_not_of("uUlL") + 1));
    } else if (token == "true" || token == "false") {
      words.emplace_back(token == "true" ? "1" : "0");
    } else {
      const bool is_scope = is(at + 1, "::") && token != ">";
      const bool is_result = token == "void" && at + 1 < tokens.size() && is_word_letter(tokens[at + 1][0]);
      if (!is_scope && !is_result && token != ")" && std::ranges::count(ignored, token) == 0) words.push_back(token);
    }
  }
  return words == Tokens{"void"} ? Tokens{} : words;
}

/// The profiler names a template's own parameters T1, T2, ...
bool is_placeholder(const std::string& word) {
  return word.size() > 1 && word[0] == 'T' && word.find_first_not_of("0123456789", 1) == std::string::npos;
}

/// A list may end early, in "...".
bool same_list(const Tokens& given, const Tokens& full) {
  const auto differing = std::mismatch(given.begin(), given.end(), full.begin(), full.end());
  if (differing.first == given.end()) return differing.second == full.end();
  return differing.first->ends_with("...");
}

bool is_among(const Tokens& some, const Tokens& all) {
  auto next = all.begin();
  return std::ranges::all_of(some, [&](const std::string& word) {
    next = std::find(next, all.end(), word);
    return next != all.end() && *next++ == word;
  });
}

}  // namespace

KernelName::KernelName(const std::string& text) : demangled_(demangle(std::string{trim(text)})) {
  const Tokens tokens = tokens_of(demangled_);
  for (std::size_t at = 0; at < tokens.size() && !parameters_; ++at) {
    if (tokens[at] == "<" || tokens[at] == "(") {
      const std::size_t close = closing_of(tokens, at);
      (tokens[at] == "<" ? arguments_ : parameters_) = essence_of(std::span{tokens}.subspan(at + 1, close - at - 1));
      at = close;
    } else if (tokens[at] == "::") {
      if (!function_.empty() && function_ != "void") scopes_.push_back(function_);
      function_.clear();
      arguments_.reset();
    } else if (tokens[at] == "[") {
      while (at < tokens.size() && tokens[at] != "]") ++at;  // "[abi:cxx11]"
    } else {
      // What came before was its return type.
      if (!function_.empty()) scopes_.clear();
      function_ = tokens[at];
      arguments_.reset();
    }
  }
}

KernelName::Match KernelName::match(const KernelName& full) const {
  if (function_ != full.function_ || !is_among(scopes_, full.scopes_)) return Match::None;
  if (arguments_ && !(full.arguments_ && same_list(*arguments_, *full.arguments_))) return Match::None;
  if (parameters_ && full.parameters_ && std::ranges::none_of(*parameters_, is_placeholder) &&
      !same_list(*parameters_, *full.parameters_)) {
    return Match::None;
  }
  // A bare function's name stands for all that have it, even if one has no other parts.
  if (!arguments_ && !parameters_ && scopes_.empty()) return Match::Possible;
  return demangled_ == full.demangled_ ? Match::Exact : scopes_ == full.scopes_ ? Match::SameScope : Match::Possible;
}

}  // namespace warpsight::log
