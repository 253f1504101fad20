#pragma once

#include "logformat/remote/coprocess.h"
#include "logformat/remote/protocol.h"
#include "logformat/remote/remote.h"

namespace warpsight::log {

/// One ssh session with `warpsight serve`. After a ConnectionError it is of no more use.
class Connection {
 public:
  explicit Connection(std::string host);

  /// Throws what the server threw, with the host's name in front.
  template <class Result, class... Arguments>
  Result call(Call call, const Arguments&... arguments) {
    return Decoder{exchange(encode(call, arguments...), call != Call::Control)}.next<Result>();
  }
  /// `prompt` says that the answer cannot take long.
  std::string exchange(const std::string& request, bool prompt);

 private:
  void receive(Milliseconds patience);
  [[noreturn]] void lose(const std::string& what_happened) const;

  std::string host_;
  std::optional<Coprocess> ssh_;
  std::string received_;
  bool greeted_ = false;
};

}  // namespace warpsight::log
