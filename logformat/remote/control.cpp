#include "logformat/remote/control.h"

#include "logformat/remote/connection.h"

namespace warpsight::log {

std::vector<RunStatus> list_runs(const std::string& host) {
  if (host.empty()) return list_local_runs();
  auto runs = Connection{host}.call<std::vector<RunStatus>>(Call::ListRuns);
  const std::size_t address = host.rfind('@') + 1;
  const bool needs_brackets = host.find(':') != std::string::npos && !host.ends_with(']');
  const std::string place = needs_brackets ? host.substr(0, address) + '[' + host.substr(address) + ']' : host;
  for (RunStatus& run : runs) run.log = place + ':' + run.log;
  return runs;
}

std::string send_control(const std::string& log, const std::string& command) {
  const std::optional<RemotePath> remote = split_remote(log);
  if (!remote) return send_local_control(log, command);
  return Connection{remote->host}.call<std::string>(Call::Control, remote->path, command);
}

}  // namespace warpsight::log
