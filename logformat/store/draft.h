#pragma once

#include <string>

namespace warpsight::log {

/// A file that is made under another name, so that it appears whole, and an old one is not lost if making it fails.
class Draft {
 public:
  /// These throw InputError if the place is wrong, and std::runtime_error if the disk is full.
  explicit Draft(const std::string& target);
  void publish() const;
  ~Draft();

  const std::string& path() const { return path_; }

 private:
  [[noreturn]] void refuse() const;

  std::string target_;
  std::string path_;
};

/// Writes a whole file through a Draft.
void replace_file(const std::string& path, const std::string& contents);

}  // namespace warpsight::log
