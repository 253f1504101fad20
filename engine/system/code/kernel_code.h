#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "logformat/schema/catalog.h"
#include "support/demangle.h"

namespace warpsight::sys {

/// What the log says of a kernel, whichever source its instructions come from. It must outlive its launches.
struct KernelCode {
  std::string mangled_name;
  std::string name;  ///< See `demangle`.
  std::uint32_t local_bytes = 0;
  log::ProgramInfo program;
  std::map<std::string, std::string_view> texts;  ///< Of `program.files`, as far as they are known.
  std::set<std::string> omissions;                ///< For each source that was found but left out of `texts`, why.

  /// Whether a user could mean this kernel by `text`.
  bool is_called(std::string_view text) const;
};

/// "ns::gemm<float, 16>" for "void ns::gemm<float, 16>(float*)".
std::string_view qualified_name(std::string_view demangled);

/// "gemm" for the same.
std::string_view bare_name(std::string_view demangled);

}  // namespace warpsight::sys
