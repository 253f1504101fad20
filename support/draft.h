#pragma once

#include <string>
#include <string_view>

namespace warpsight {

/// The file that writing to `path` reaches, by its absolute name, even if that is a link to one that is not there yet.
std::string real_path(const std::string& path);

/// Makes a folder's names outlast a power cut, where the file system can.
void sync_folder_of(const std::string& path);

/// A file that is made under another name, so that it appears whole, and an old one is not lost if making it fails.
/// It takes the old one's permissions, and every link to that leads to it. For a name that a user gave, see output.h.
class Draft {
 public:
  /// These throw InputError if the place is wrong, and std::runtime_error if the disk is full. With `is_alone`, nobody
  /// else can be making the file, so the draft has a fixed name, and replaces one that a killed process has left.
  explicit Draft(const std::string& target, bool is_alone = false);
  void write(std::string_view contents) const;
  void publish();
  /// The same for a file that is still open, so the old one's hard links keep the old contents.
  void publish_apart();

  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const std::string& path() const { return path_; }
  /// Whether the old file has hard links. `publish` then copies into it, so what is still open does not follow.
  bool target_has_other_names() const;

 private:
  void copy_into_target();
  [[noreturn]] void refuse() const;

  std::string name_, target_, path_;
};

/// Writes a whole file through a Draft, and throws as that does.
void replace_file(const std::string& path, std::string_view contents);

}  // namespace warpsight
