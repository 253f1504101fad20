#include "tests/helpers/files.h"

#include <cerrno>
#include <cstdlib>
#include <fstream>

namespace warpsight::testing {

std::filesystem::path source_dir() { return WARPSIGHT_SOURCE_DIR; }
std::filesystem::path binary_dir() { return WARPSIGHT_BINARY_DIR; }

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "warpsight-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(std::string_view name, std::string_view contents) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

}  // namespace warpsight::testing
