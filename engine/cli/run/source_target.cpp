// A .cu file, compiled by the user's nvcc and then run as a command.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "engine/cli/run/program_target.h"
#include "support/files.h"
#include "support/process_tree.h"

namespace warpsight::cli {
namespace {

constexpr Bytes max_cu_bytes = 256_MiB;
constexpr int tool_poll_milliseconds = 50;
/// The newest whose PTX we execute in full.
constexpr unsigned newest_architecture = 90;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "warpsight-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
    path_ = pattern;
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Splits at blanks outside quotes, and expands nothing.
void append_flags(std::vector<std::string>& words, std::string_view text) {
  char quote = '\0';
  bool in_word = false;
  for (const char character : text) {
    const bool separates = quote == '\0' && std::isspace(static_cast<unsigned char>(character)) != 0;
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (character == quote || (quote == '\0' && (character == '"' || character == '\''))) {
      quote = character == quote ? '\0' : character;
    } else if (in_word) {
      words.back() += character;
    }
  }
}

std::string find_nvcc(const std::string& source) {
  std::vector<std::string> places{"nvcc"};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* home = std::getenv(variable)) places.push_back(std::string{home} + "/bin/nvcc");
  }
  places.emplace_back("/usr/local/cuda/bin/nvcc");
  for (const std::string& place : places) {
    if (const auto found = find_on_path_or_here(place)) return *found;
  }
  throw InputError(
      {source},
      "compiling it needs nvcc, which is not on PATH; install the CUDA toolkit, or run its PTX from a launch file");
}

class SourceTarget final : public Target {
 public:
  static bool recognizes(const std::string& path) { return path.ends_with(".cu"); }

  explicit SourceTarget(const TargetRequest& request) : device_(request.device) {
    const std::string source = read_text_file(request.path(), max_cu_bytes);
    nvcc_ = find_nvcc(request.path());
    // nvcc passes paths on through a shell, so the ones that we choose are plain.
    const std::string executable = folder_.path() / plain_name(std::filesystem::path{request.path()}.stem());
    std::vector<std::string> flags;
    constexpr std::string_view marker = "// nvcc:";
    if (source.starts_with(marker))
      append_flags(flags, source.substr(marker.size(), source.find('\n') - marker.size()));
    append_flags(flags, request.nvcc_flags);
    add_default(flags, {"-O", "--optimize"}, [] { return "-O3"; });
    add_default(flags, {"-lineinfo", "--generate-line-info", "-G", "--device-debug"}, [] { return "-lineinfo"; });
    add_default(flags, {"-cudart", "--cudart"}, [] { return "-cudart=shared"; });
    add_default(flags, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"},
                [&] { return architecture_flag(); });
    flags.insert(flags.begin(), {"-Wno-deprecated-gpu-targets", "-o", executable, safe_path(request.path())});
    flags.push_back("-L" + (client_library_folder() / "stubs").string());

    const bool compiled = run_nvcc(flags);
    if (device_.stopped()) return;
    if (!compiled) throw InputError({request.path()}, "nvcc could not compile it");
    std::vector<std::string> words = request.words;
    words.front() = executable;
    program_.emplace(TargetRequest{words, "", device_});
  }

  int run() override { return program_ ? program_->run() : 0; }

 private:
  static std::string plain_name(std::string name) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char character) { return std::isalnum(character) == 0; }, '_');
    return name;
  }

  /// nvcc puts the path between double quotes in shell commands, where these characters would still mean something.
  static std::string safe_path(const std::string& path) {
    const std::string absolute = std::filesystem::absolute(path);
    if (absolute.find_first_of("$`\"\\") == std::string::npos) return path.starts_with('-') ? absolute : path;
    throw InputError({path}, "nvcc cannot take a path that has $, `, \" or \\ in it; rename it");
  }

  template <class Make>
  static void add_default(std::vector<std::string>& flags, std::initializer_list<std::string_view> prefixes,
                          const Make& make) {
    for (const std::string& flag : flags) {
      if (std::any_of(prefixes.begin(), prefixes.end(),
                      [&](std::string_view prefix) { return flag.starts_with(prefix); }))
        return;
    }
    flags.emplace_back(make());
  }

  /// The GPU's own architecture, or the nearest that this nvcc knows.
  std::string architecture_flag() {
    const unsigned wanted = std::min(device_.system().config().device.architecture, newest_architecture);
    const std::string listing = folder_.path() / "architectures";
    unsigned nearest = wanted, distance = ~0U;
    std::istringstream lines{run_nvcc({"--list-gpu-arch"}, listing) ? read_text_file(listing, 1_MiB) : ""};
    for (std::string line; std::getline(lines, line);) {
      const auto known = static_cast<unsigned>(std::atoi(line.c_str() + line.find('_') + 1));
      const unsigned gap = std::max(known, wanted) - std::min(known, wanted);
      if (known > 0 && gap < distance) std::tie(nearest, distance) = std::pair{known, gap};
    }
    return fmt::format("-arch=sm_{}", nearest);
  }

  bool run_nvcc(std::vector<std::string> words, const std::string& output = "") {
    words.insert(words.begin(), nvcc_);
    const Descriptor file = output.empty() ? Descriptor{} : Descriptor::open(output, O_WRONLY | O_CREAT, 0600);
    // Our standard input and output are for the user's program alone.
    ProcessTree tool{{.words = words,
                      .environment = {{"TMPDIR", folder_.path()}},
                      .input = Invocation::empty_input,
                      .output = file ? file.get() : STDERR_FILENO}};
    while (tool.alive() && !tool.status() && !device_.stopped()) {
      pollfd interest = tool.interest();
      poll(&interest, 1, tool_poll_milliseconds);
      device_.idle();
    }
    device_.idle();  // Ctrl-C reaches nvcc too, and is not its failure.
    return tool.status() == 0;
  }

  device::Device& device_;
  std::string nvcc_;
  TemporaryFolder folder_;
  std::optional<ProgramTarget> program_;
};

const TargetRegistration<SourceTarget> source_registration;

}  // namespace
}  // namespace warpsight::cli
