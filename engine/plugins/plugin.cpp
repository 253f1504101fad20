#include "engine/plugins/plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "engine/api/registry.h"
#include "engine/plugins/compiler.h"
#include "engine/plugins/crash_report.h"
#include "support/files.h"
#include "support/fingerprint.h"

namespace warpsight::plugins {
namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_library = 1_GiB;

/// Before the library is opened, since that already runs its code.
void check_stamp(const std::string& file, std::string_view bytes) {
  if (!bytes.starts_with("\177ELF"))
    throw InputError({file}, "a plug-in is a shared library, or a C++ file whose name ends in .cpp");
  const std::string_view ours{api_stamp}, label = ours.substr(0, ours.find(':') + 1);
  std::size_t at = bytes.find(label);
  if (at == std::string_view::npos)
    throw InputError({file},
                     "this library is no Warpsight plug-in: it was built with none of the headers of engine/api");
  for (; at != std::string_view::npos; at = bytes.find(label, at + 1)) {
    if (bytes.substr(at).starts_with(ours)) continue;
    throw InputError({file},
                     fmt::format("this plug-in is stale: it was built for another Warpsight. Give its .cpp file "
                                 "to --plugin, or build it again with -I {}",
                                 (kit_folder() / "include").string()));
  }
}

void open_library(const std::string& file, const Plugin& plugin) {
  std::deque<timing::PolicyEntry>& entries = timing::registered_policies();
  const std::size_t before = entries.size();
  report_crashes_of(plugin.library, plugin.name);
  // dlopen is declared not to throw, but it runs the constructors of the plug-in's global objects, which may.
  void* (*volatile open)(const char*, int) = dlopen;
  try {
    if (open(plugin.library.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) throw std::runtime_error(dlerror());
  } catch (const std::exception& error) {
    throw InputError({file}, fmt::format("this plug-in cannot be loaded: {}", error.what()));
  }
  note_loaded();
  if (entries.size() == before)
    throw InputError({file}, "this plug-in adds nothing; end it with a Registration for each policy or observer");
  for (std::size_t index = before; index < entries.size(); ++index) entries[index].plugin = plugin.name;
}

}  // namespace

std::vector<Plugin> load(const std::vector<std::string>& files) {
  std::vector<Plugin> loaded;
  for (const std::string& file : files) {
    const fs::path library = fs::absolute(is_source(file) ? compiled(file) : fs::path{file});
    const std::string bytes = read_file(is_source(file) ? library.string() : file, largest_library);
    check_stamp(file, bytes);
    Plugin plugin{fs::path{file}.filename(), library, fingerprint_of_text(bytes)};
    if (std::ranges::count(loaded, plugin.hash, &Plugin::hash) != 0) continue;
    open_library(file, plugin);
    loaded.push_back(std::move(plugin));
  }
  return loaded;
}

}  // namespace warpsight::plugins
