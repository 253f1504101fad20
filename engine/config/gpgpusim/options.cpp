#include "engine/config/gpgpusim/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>

#include "engine/config/load.h"
#include "support/files.h"
#include "support/text.h"

namespace warpsight::config::gpgpusim {
namespace {

constexpr unsigned max_includes = 32;

struct Token {
  std::string text;
  std::uint32_t line = 0;
  bool quoted = false;
  bool closed = true;

  bool is_plain() const {
    return std::ranges::all_of(text, [](unsigned char letter) { return std::isprint(letter) != 0; });
  }
  bool is_name() const {
    return !quoted && text.size() > 1 && text[0] == '-' && std::isalpha(static_cast<unsigned char>(text[1])) != 0 &&
           is_plain();
  }
};

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view text) : rest_(text) {}

  std::optional<Token> next() {
    while (at_space()) advance();
    if (rest_.empty()) return std::nullopt;
    Token token{.line = line_, .quoted = rest_.front() == '"'};
    if (token.quoted) advance();
    // No value depends on the white space inside its quotes.
    for (; !rest_.empty() && (token.quoted ? rest_.front() != '"' : !at_space()); advance()) {
      token.text += at_space() ? ' ' : rest_.front();
    }
    token.closed = !token.quoted || !rest_.empty();
    if (token.quoted && token.closed) advance();
    return token;
  }

 private:
  bool at_space() const {
    return !rest_.empty() && (rest_.front() == '#' || std::isspace(static_cast<unsigned char>(rest_.front())) != 0);
  }

  void advance() {
    line_ += rest_.front() == '\n' ? 1 : 0;
    rest_.remove_prefix(rest_.front() == '#' ? std::min(rest_.find_first_of("\r\n"), rest_.size()) : 1);
  }

  std::string_view rest_;
  std::uint32_t line_ = 1;
};

void read_into(std::string_view text, const std::string& file, std::vector<Option>& options, unsigned& includes) {
  Tokenizer tokens{text};
  for (std::optional<Token> token = tokens.next(); token;) {
    if (!token->is_name()) {
      throw InputError({file, token->line},
                       fmt::format("expected an option such as -gpgpu_n_clusters, not \"{:.40}\"; {}", token->text,
                                   token->is_plain() ? "a value with spaces needs double quotes"
                                                     : "it has a character that is not plain ASCII"));
    }
    Option option{token->text.substr(1), "1", {file, token->line}};
    token = tokens.next();
    if (token && !token->is_name()) {
      if (!token->closed) throw InputError({file, token->line}, "this quote is never closed");
      option.value = trim(token->text);
      token = tokens.next();
    }
    if (option.name != "config") {
      options.push_back(std::move(option));
      continue;
    }
    if (++includes > max_includes) {
      throw InputError(option.where,
                       fmt::format("-config includes more than {} files, or leads in a circle", max_includes));
    }
    const std::filesystem::path path = std::filesystem::path(file).parent_path() / option.value;
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
      throw InputError(option.where, fmt::format("-config names {}, which is not a file", path.string()));
    }
    read_into(read_text_file(path, max_file_bytes), path, options, includes);
  }
}

}  // namespace

bool looks_like_options(std::string_view text) {
  const std::optional<Token> first = Tokenizer{text}.next();
  return first && first->is_name();
}

std::vector<Option> read_options(std::string_view text, const std::string& file) {
  std::vector<Option> options;
  unsigned includes = 0;
  read_into(text, file, options, includes);
  return options;
}

}  // namespace warpsight::config::gpgpusim
