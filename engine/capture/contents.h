#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/device/device.h"
#include "engine/pack/memory_image.h"
#include "engine/timing/paging/managed_memory.h"

// What a capture holds. docs/captures.md describes it, and format.cpp stores it.

namespace warpsight::capture {

struct Text {
  std::string name, options, kernel;  ///< As in exec::PtxText.
  bool is_compiled_in = false;
  pack::Blob text;
};

struct Source {
  std::string omission;  ///< As in sys::FoundSource.
  bool changed = false;
  pack::Blob text;
};

struct Module {
  std::vector<Text> texts;
  sys::RegisterCounts registers;
  Address functions = 0;
  std::map<std::string, exec::Span> variables;
  std::map<Address, std::string> kernels;  ///< Those that are launched, by where their code lay.
  std::map<std::string, Source> sources;
};

/// A tensor, or what is left of one in memory that others have taken since.
struct Part {
  std::string name;
  Bytes whole_bytes = 0;
  exec::Span span;
};

struct Buffer {
  std::string name;
  exec::Span span;
  exec::MemoryKind kind = exec::MemoryKind::Device;
  bool divided = false;
  std::vector<Part> parts;
  int process = 0;
  std::optional<exec::Mapping> registered;  ///< The host's addresses for it, if it is a shadow.
  pack::MemoryImage image;
};

struct Launch {
  std::uint32_t id = 0;  ///< In the run that was captured.
  std::uint32_t module = 0;
  std::string kernel, parameters;
  device::PtxLaunch settings;  ///< But for its kernel and parameters.
  std::vector<std::optional<exec::Texture>> bindings;
  exec::Limits limits;
};

/// A launch, or a copy, which takes its time but moves no data. With neither it only passes on what it waits for.
struct Step {
  std::optional<Launch> launch;
  std::optional<device::Transfer> copy;
  std::uint32_t stream = 0;
  std::uint32_t range = log::none;
  std::vector<Part> parts;
  std::vector<std::uint32_t> after, overlaps;  ///< Earlier steps of its scene.
};

/// Steps between which nothing else changed the memory that they use. Its buffers are as the first to use each found
/// it.
struct Scene {
  std::optional<pack::Blob> caches;  ///< Without them, it goes on from the scene before.
  std::vector<Buffer> buffers;
  std::vector<exec::Mapping> mappings;
  exec::HeapState heap;
  std::vector<Step> steps;
  std::vector<timing::PageRun> pages;  ///< Where managed memory is as it begins.
};

struct Contents {
  std::string target, gpu, launches;  ///< What was run, on what, and the list that chose from it.
  Address code_end = 0;
  std::vector<Module> modules;
  std::vector<exec::Texture> textures;
  std::map<std::uint32_t, int> priorities;  ///< By stream.
  std::vector<log::RangeInfo> ranges;       ///< Each `parent` is an index into these.
  std::map<std::string, pack::Blob> calling_files;
  std::vector<Scene> scenes;
};

inline constexpr pack::Kind file_kind{"capture"};

std::string file_in(const std::string& folder);
bool is_capture(const std::string& folder);

std::string encode(const Contents& contents);
std::string encode(const timing::CacheContents& caches);
/// These throw InputError.
Contents read_contents(const pack::Reader& file);
timing::CacheContents read_caches(const pack::Reader& file, const pack::Blob& blob);

}  // namespace warpsight::capture
