#include "logformat/remote/connection.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "logformat/analysis/text.h"
#include "support/shell_word.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

/// A login may have to wait for the user to type a password.
constexpr Milliseconds login_patience{120'000};
constexpr Milliseconds answer_patience{30'000};
constexpr std::uint32_t largest_answer = 1 << 30;
constexpr std::size_t longest_login_message = 1 << 20;

std::string setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr && !trim(value).empty() ? value : otherwise;
}

}  // namespace

std::vector<std::string> remote_command(std::string host, const std::vector<std::string>& arguments) {
  std::erase_if(host, [](char character) { return character == '[' || character == ']'; });
  if (host.starts_with('-')) throw InputError("a host's name cannot start with a dash: " + host);
  std::vector<std::string> command;
  std::istringstream words{setting("WARPSIGHT_SSH", "ssh")};
  for (std::string word; words >> word;) command.push_back(word);
  // As scp does: what ssh_config sets up for logging in would take the command's place, alter its bytes, or fail.
  // Another program may not know these options.
  if (std::ranges::any_of(command, [](const std::string& word) { return ('/' + word).ends_with("/ssh"); })) {
    command.insert(command.end(), {"-x", "-oRemoteCommand=none", "-oRequestTTY=no", "-oPermitLocalCommand=no",
                                   "-oClearAllForwardings=yes", "-oForwardAgent=no"});
  }
  command.insert(command.end(), {host, setting("WARPSIGHT_REMOTE", "warpsight")});
  // A shell on the other machine reads them.
  for (const std::string& argument : arguments) command.push_back(shell_word(argument));
  return command;
}

std::optional<RemotePath> split_remote(const std::string& name) {
  // An IPv6 address has colons of its own, so it stands in brackets.
  const std::size_t open = name.find('['), close = name.find("]:");
  const bool bracketed = open < name.find(':') && close != std::string::npos && (open == 0 || name[open - 1] == '@');
  const std::size_t colon = bracketed ? close + 1 : name.find(':');
  std::error_code ignored;
  if (colon == 0 || colon >= name.find('/') || std::filesystem::exists(name, ignored)) return {};
  return RemotePath{name.substr(0, colon), name.substr(colon + 1)};
}

Connection::Connection(std::string host) : host_(std::move(host)) {
  try {
    ssh_.emplace(remote_command(host_, {"serve"}));
  } catch (const std::system_error& error) {
    throw ConnectionError(host_ + ": " + error.what());
  }
  // A login script may print something first.
  std::size_t start = 0;
  while ((start = received_.find(greeting)) == std::string::npos || received_.find('\n', start) == std::string::npos) {
    if (received_.size() > longest_login_message) lose("it does not answer as Warpsight would");
    receive(login_patience);
  }
  if (received_.substr(start + greeting.size()) != protocol_version)
    lose("its Warpsight is of another version; install the same on both");
  received_.clear();
  greeted_ = true;
}

void Connection::lose(const std::string& what_happened) const {
  const std::string complaints = printable(trim(ssh_->last_errors()));
  std::string message = host_ + ": " + what_happened + (complaints.empty() ? "" : " (" + complaints + ')');
  if (!greeted_ && complaints.find("not found") != std::string::npos)
    message += "; name warpsight's path there in WARPSIGHT_REMOTE";
  throw ConnectionError(message);
}

void Connection::receive(Milliseconds patience) {
  const auto start = std::chrono::steady_clock::now();
  while (!wait_for({&ssh_->socket()}, patience)) {
    if (patience != forever && std::chrono::steady_clock::now() - start >= patience) lose("it has stopped answering");
  }
  if (!ssh_->socket().receive(received_))
    lose(greeted_ ? "the connection was dropped" : "cannot start `warpsight serve` through ssh");
}

std::string Connection::exchange(const std::string& request, bool prompt) try {
  if (!send_frame(ssh_->socket(), request)) lose("the connection was dropped");
  std::optional<std::string> answer;
  while (!(answer = take_frame(received_, largest_answer))) receive(prompt ? answer_patience : forever);
  Decoder decoder{*answer};
  const auto verdict = decoder.next<Verdict>();
  if (verdict == Verdict::Done) return answer->substr(1);
  const std::string message = host_ + ": " + printable(decoder.next<std::string>());
  if (verdict == Verdict::BadInput) throw InputError(message);
  throw std::runtime_error(message);
} catch (const StoreError& error) {
  lose(error.what());
}

}  // namespace warpsight::log
