#include "engine/system/code/sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "support/files.h"
#include "support/reach.h"
#include "support/text.h"

namespace warpsight::sys {
namespace {

constexpr Bytes largest_source = 16_MiB;

/// Logs are passed around, so only what looks like source code is taken in.
bool looks_like_source(const std::filesystem::path& path) {
  static constexpr std::string_view extensions =
      ".cu.cuh.c.cc.cpp.cxx.h.hh.hpp.hxx.inl.inc.ipp.tcc.py.jl.cl.rs.f90.cuf.";
  std::error_code ignored;
  return path.has_extension() && extensions.find(path.extension().string() + '.') != std::string_view::npos &&
         std::filesystem::is_regular_file(path, ignored);
}

bool was_saved_after(const std::filesystem::path& source, const std::filesystem::path& build) {
  // A copy of a whole folder writes its files in any order, and a time in the future comes from another clock.
  constexpr std::chrono::milliseconds one_copy{500};
  std::error_code no_source, no_build;
  const auto saved = std::filesystem::last_write_time(source, no_source);
  const auto built = std::filesystem::last_write_time(build, no_build);
  return !no_source && !no_build && saved > built + one_copy && saved <= std::chrono::file_clock::now();
}

std::string text_of_source(const std::string& path) try {
  return read_text_file(path, largest_source);
} catch (const InputError&) {
  return {};  // The viewer then shows the PTX, as it does for a source that is not there.
}

std::string_view take_trimmed_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return trim(line);
}

std::uint32_t take_leading_number(std::string_view& text) {
  text = trim(text);
  std::uint32_t number = 0;
  text.remove_prefix(static_cast<std::size_t>(std::from_chars(text.begin(), text.end(), number).ptr - text.begin()));
  return number;
}

/// Whether `line` has `name` as a whole word, with `follower` straight after it.
bool has_word(std::string_view line, std::string_view name, std::string_view follower = "") {
  const auto in_word = [&](std::size_t at) {
    return at < line.size() && (std::isalnum(static_cast<unsigned char>(line[at])) != 0 || line[at] == '_');
  };
  line = line.substr(0, line.find("//"));
  for (std::size_t at = line.find(name); at != std::string_view::npos; at = line.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if (!in_word(at - 1) && !in_word(end) && line.substr(end).starts_with(follower)) return true;
  }
  return false;
}

/// Such as `DEFINE_KERNELS(float)`, whose expansion counts as being on that line.
bool has_macro_call(std::string_view line) {
  for (std::size_t open = line.find('('); open != std::string_view::npos; open = line.find('(', open + 1)) {
    if (open > 0 && !line.substr(0, open).ends_with("__")) return true;
  }
  return false;
}

}  // namespace

void Sources::add(const exec::Module& module, const CodeOrigin& origin) {
  for (const exec::PtxText& ptx : module.texts()) by_ptx_[ptx.name] = {origin};
}

void Sources::forget(const exec::Module& module) {
  // The origin stays, as the same text may have been loaded twice.
  for (const exec::PtxText& ptx : module.texts()) by_ptx_[ptx.name] = {by_ptx_[ptx.name].origin};
}

void Sources::supply(const exec::Module& module, KernelCode& code) {
  const std::vector<std::string>& files = code.program.files;
  std::map<std::pair<std::uint32_t, std::uint32_t>, const SourceText*> found;  // By PTX and source file.
  for (log::InstructionInfo& instruction : code.program.instructions) {
    bool changed = false;
    for (const log::SourcePoint& point : instruction.source) {
      const std::string& path = files[point.file];
      const SourceText*& source_text = found[{instruction.ptx.file, point.file}];
      if (source_text == nullptr) {
        const auto ptx = std::ranges::find(module.texts(), files[instruction.ptx.file], &exec::PtxText::name);
        if (ptx == module.texts().end()) continue;
        // A kernel that was unpacked since `add` comes from where its module did.
        const CodeOrigin origin = by_ptx_[module.texts().front().name].origin;
        PtxSources& sources = by_ptx_.try_emplace(ptx->name, PtxSources{origin}).first->second;
        if (!sources.found.contains(path)) sources.found[path] = look_for(sources, *ptx, path);
        source_text = &sources.found[path];
        if (!source_text->text.empty()) code.texts.emplace(path, source_text->text);
      }
      // A toolkit's header is seldom looked at, and not missed.
      const bool shown = point.file == instruction.shown.file;
      if (shown && !source_text->omission.empty()) code.omissions.insert(source_text->omission);
      changed = changed || source_text->changed;
    }
    if (!changed) continue;
    const auto has_changed = [&](const log::SourcePoint& point) {
      return found[{instruction.ptx.file, point.file}]->changed;
    };
    std::erase_if(instruction.source, has_changed);
    if (!has_changed(instruction.shown)) continue;
    instruction.shown = instruction.ptx;
    instruction.source.clear();
  }
}

FoundSources Sources::found_for(const exec::Module& module) const {
  FoundSources all;
  for (const exec::PtxText& ptx : module.texts()) {
    const auto sources = by_ptx_.find(ptx.name);
    if (sources == by_ptx_.end()) continue;
    for (const auto& [path, found] : sources->second.found) {
      if (!all.contains(path)) all[path] = {std::string{found.text}, found.omission, found.changed};
    }
  }
  return all;
}

Sources::SourceText Sources::look_for(PtxSources& sources, const exec::PtxText& ptx, const std::string& path) {
  namespace fs = std::filesystem;
  const CodeOrigin& origin = sources.origin;
  if (origin.captured != nullptr) {
    const auto found = origin.captured->find(path);
    if (found == origin.captured->end()) return {};
    const std::string& text = found->second.text;
    return {text.empty() ? std::string_view{} : texts_.try_emplace(path, text).first->second, found->second.omission,
            found->second.changed};
  }
  const std::string build = origin.in_program || !origin.file.empty() ? origin.file : ptx.name;
  const fs::path folder = origin.in_program ? fs::path{} : fs::path{build}.parent_path();
  SourceText source_text;
  // PTX that was made elsewhere often travels with its source beside it.
  for (const fs::path& place : {folder / path, folder / fs::path{path}.filename()}) {
    if (!looks_like_source(place)) continue;
    if (!origin.in_program && !Reach{origin.launch_file.empty() ? build : origin.launch_file}.covers(place)) {
      source_text.omission =
          fmt::format("the log has no text of {}, which lies outside the folder of {}; for that, add {}", path, build,
                      option_to_allow(place));
      continue;
    }
    // Each module reads it anew, as a program may write and compile one file again and again.
    const std::string text = text_of_source(place);
    if (text.empty()) continue;
    if (!sources.cited) sources.cited = cited_lines_in(ptx.text);
    // Times mean something only where the compiler read it: after a checkout, a source beside its PTX has any.
    const bool where_it_was_compiled = fs::path{path}.is_absolute() && place == path;
    if ((where_it_was_compiled && was_saved_after(place, build)) || !fits(text, (*sources.cited)[path])) {
      return {
          .omission = fmt::format("{} has changed since {} was built, so lines of PTX are shown for it; build again",
                                  place.string(), build.empty() ? "its kernel" : build),
          .changed = true};
    }
    if (const std::string& kept = texts_.try_emplace(path, text).first->second; kept == text) return {kept};
    return {
        .omission = fmt::format("the log has another text of {}, so lines of PTX are shown for later kernels", path),
        .changed = true};
  }
  return source_text;
}

std::map<std::string, Sources::CitedLines> Sources::cited_lines_in(std::string_view ptx) {
  std::map<std::uint32_t, CitedLines> by_number;
  std::map<std::uint32_t, std::string> paths;
  std::string_view kernel;
  while (!ptx.empty()) {
    std::string_view line = take_trimmed_line(ptx);
    if (!line.starts_with('.')) continue;
    if (line.starts_with(".loc") && !line.starts_with(".local")) {
      line.remove_prefix(4);
      CitedLines& file = by_number[take_leading_number(line)];
      const std::uint32_t number = take_leading_number(line);
      if (number != 0) file.lines.insert(number);
      // A compiler begins a kernel with the line of its name, at column 0.
      if (!kernel.empty() && trim(line) == "0") file.kernels[number] = bare_name(demangle(std::string{kernel}));
      kernel = {};
    } else if (line.starts_with(".file")) {
      line.remove_prefix(5);
      const std::uint32_t number = take_leading_number(line);
      line.remove_prefix(line.find('"') + 1);
      paths[number] = line.substr(0, line.rfind('"'));
    } else if (const std::size_t entry = line.find(".entry "); entry != std::string_view::npos) {
      kernel = trim(line.substr(entry + 7, line.find('(') - entry - 7));
    } else if (line.find(".func") != std::string_view::npos) {
      kernel = {};
    }
  }
  std::map<std::string, CitedLines> by_path;
  for (const auto& [number, path] : paths) by_path[path] = std::move(by_number[number]);
  return by_path;
}

/// PTX has no checksum of its source. But no code comes from a blank line or a comment, and a kernel is where it was.
bool Sources::fits(std::string_view text, const CitedLines& cited) {
  std::vector<std::string_view> lines{{}};
  for (std::string_view rest = text; !rest.empty();) lines.push_back(take_trimmed_line(rest));
  const auto has_code = [&](std::uint32_t number) {
    return number < lines.size() && !lines[number].empty() && !lines[number].starts_with("//");
  };
  if (!std::ranges::all_of(cited.lines, has_code)) return false;
  if (text.find("__global__") == std::string_view::npos) return true;
  const bool has_macros = text.find("#define") != std::string_view::npos;
  return std::ranges::all_of(cited.kernels, [&](const auto& kernel) {
    const std::string_view line = lines[kernel.first];
    const std::string& name = kernel.second;
    if (kernel.first == 0 || has_word(line, name)) return true;
    if (has_macro_call(line) && !has_word(line, "__global__") && has_macros) return true;
    // A name that is written out nowhere is made by a macro.
    return std::ranges::none_of(lines, [&](std::string_view other) { return has_word(other, name, "("); });
  });
}

}  // namespace warpsight::sys
