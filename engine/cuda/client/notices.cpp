#include "engine/cuda/client/notices.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "engine/cuda/client/connection.h"
#include "engine/cuda/client/entry.h"

namespace warpsight::cuda::client {

void send_notice(Notice kind, std::string_view text) {
  if (kind == Notice::Failure) std::fflush(nullptr);
  const int line = connect_to_socket(notice_socket_suffix);
  const std::string message = static_cast<char>(kind) + std::string{text};
  if (line >= 0 && send_all(line, text_payload(message))) {
    shutdown(line, SHUT_WR);
    char ignored = 0;
    while (read(line, &ignored, 1) < 0 && errno == EINTR) continue;
  } else {
    std::fprintf(stderr, "warpsight: %s\n", message.c_str() + 1);
  }
  if (line >= 0) close(line);
  if (kind == Notice::Failure) _exit(EXIT_FAILURE);
}

/// For Python's start-up hook and the stand-in libraries. `kind` is a Notice.
CUDA_API void warpsight_notice(char kind, const char* text) { send_notice(static_cast<Notice>(kind), text); }

}  // namespace warpsight::cuda::client
