#include "logformat/remote/coprocess.h"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>

#include "support/process.h"

namespace warpsight::log {

Coprocess::Coprocess(const std::vector<std::string>& command) : errors_(memfd_create("errors", MFD_CLOEXEC)) {
  auto [ours, theirs] = Socket::pair();
  socket_ = std::move(ours);
  process_ = start_process({.words = command, .input = theirs.get(), .output = theirs.get(), .errors = errors_.get()});
}

Coprocess::~Coprocess() {
  socket_ = Socket{};
  kill(process_, SIGTERM);
  wait_for_exit(process_);
}

std::string Coprocess::last_errors() const {
  constexpr off_t kept = 400;
  std::string text(kept, '\0');
  const off_t from = std::max<off_t>(lseek(errors_.get(), 0, SEEK_END) - kept, 0);
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(errors_.get(), text.data(), text.size(), from), 0)));
  return text;
}

}  // namespace warpsight::log
