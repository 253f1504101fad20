#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

// Logs and runs on another machine, reached through the user's ssh and `warpsight serve`.

namespace warpsight::log {

struct RemotePath {
  std::string host;
  std::string path;
};

/// As for scp, a name is HOST:PATH if it has a colon before any slash. A file here of that name comes first.
std::optional<RemotePath> split_remote(const std::string& name);

/// The ssh command that runs `warpsight` with these arguments on `host`. Throws InputError.
std::vector<std::string> remote_command(std::string host, const std::vector<std::string>& arguments);

/// The other machine could not be reached, or stopped answering. The next call tries again.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Answers requests on standard input and output until the former ends.
void serve();

}  // namespace warpsight::log
