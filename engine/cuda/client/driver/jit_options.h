#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsight::cuda::client {

/// The options of a call that loads or links code.
class JitOptions {
 public:
  JitOptions() = default;
  /// The caller keeps `values` alive for as long as logs may be written.
  JitOptions(unsigned count, const int* names, void** values);

  /// Those that change the code, as ptxas's command line.
  const std::string& for_assembler() const { return for_assembler_; }
  /// Fills the caller's logs: the one for errors with `error`, and the other with nothing.
  void write_logs(std::string_view error) const;

 private:
  struct Log {
    char* text = nullptr;
    void** size = nullptr;  ///< On entry the room, and afterwards the length.
    unsigned room = 0;

    void write(std::string_view message) const;
  };

  std::string for_assembler_;
  Log information_, errors_;
};

}  // namespace warpsight::cuda::client
