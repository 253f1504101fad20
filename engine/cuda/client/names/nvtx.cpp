// NVTX's functions are compiled into the program, and call the tool that NVTX_INJECTION64_PATH names: this library.

#include <cstdint>
#include <filesystem>
#include <set>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/names/python_frames.h"
#include "engine/cuda/client/names/torch_ranges.h"

namespace warpsight::cuda::client {
namespace nvtx {
namespace {

/// The handle of a domain, or of a registered text.
using Text = const std::string;

struct Event {
  enum class Form : std::int32_t { None, Narrow, Wide, Registered };

  std::array<std::byte, 32> colour_and_payload;
  Form form;
  const void* message;
};

std::string text_of(const char* message) { return message != nullptr ? message : ""; }

std::string text_of(const wchar_t* message) try {
  // A wide text would be narrowed by the locale, which may have only ASCII.
  return std::filesystem::path{message != nullptr ? reinterpret_cast<const char32_t*>(message) : U""}.string();
} catch (const std::filesystem::filesystem_error&) {
  return "(not Unicode)";
}

std::string text_of(const Event* event) {
  if (event == nullptr || event->message == nullptr) return "";
  switch (event->form) {
    case Event::Form::Narrow: return text_of(static_cast<const char*>(event->message));
    case Event::Form::Wide: return text_of(static_cast<const wchar_t*>(event->message));
    case Event::Form::Registered: return *static_cast<Text*>(event->message);
    default: return "";
  }
}

std::string name_of(const auto* message) {
  std::string name = text_of(message);
  return name.empty() ? "unnamed range" : name;
}

template <class Letter>
Text* keep(const Letter* message) {
  static auto* const kept = new std::set<std::string>;
  const auto lock = lock_ranges();
  return &*kept->insert(text_of(message)).first;
}

template <class Letter>
Text* register_text(Text*, const Letter* message) {
  return keep(message);
}

template <class Message>
int push_in(Text* domain, const Message* message) {
  std::string name = name_of(message);
  if (const std::optional<int> depth = domain == nullptr ? push_torch_label(name) : std::nullopt) return *depth;
  return push_from_here(domain, {.name = std::move(name), .detail = domain != nullptr ? *domain : ""});
}

template <class Message>
std::uint64_t start_in(Text* domain, const Message* message) {
  return start_process_range(name_of(message), domain != nullptr ? *domain : "");
}

template <class Message>
int push(const Message* message) {
  return push_in(nullptr, message);
}

template <class Message>
std::uint64_t start(const Message* message) {
  return start_in(nullptr, message);
}

int pop_in(Text* domain) { return ThreadRanges::own().pop(domain); }
int pop() { return pop_in(nullptr); }
void end_in(Text*, std::uint64_t handle) { end_process_range(handle); }

using Function = void (*)();

struct Callbacks {
  std::size_t bytes;
  int (*table_of)(int module, Function*** slots, unsigned* count);
};

/// NVTX turns each function that gets no callback into one that does nothing.
template <class... Functions>
void set_callbacks(const Callbacks& callbacks, int module, std::pair<int, Functions>... functions) {
  Function** slots = nullptr;
  unsigned count = 0;
  if (callbacks.table_of(module, &slots, &count) == 0) return;
  const auto set = [&](int id, auto function) {
    if (static_cast<unsigned>(id) < count && slots[id] != nullptr) *slots[id] = reinterpret_cast<Function>(function);
  };
  (set(functions.first, functions.second), ...);
}

}  // namespace

CUDA_API int InitializeInjectionNvtx2(const void* (*export_table)(std::uint32_t)) {
  constexpr int table_of_callbacks = 1, core = 1, domains = 5;
  const auto* callbacks = static_cast<const Callbacks*>(export_table(table_of_callbacks));
  if (callbacks == nullptr) return 0;
  using std::pair;
  set_callbacks(*callbacks, core, pair{4, &start<Event>}, pair{5, &start<char>}, pair{6, &start<wchar_t>},
                pair{7, &end_process_range}, pair{8, &push<Event>}, pair{9, &push<char>}, pair{10, &push<wchar_t>},
                pair{11, &pop});
  set_callbacks(*callbacks, domains, pair{2, &start_in<Event>}, pair{3, &end_in}, pair{4, &push_in<Event>},
                pair{5, &pop_in}, pair{10, &register_text<char>}, pair{11, &register_text<wchar_t>},
                pair{12, &keep<char>}, pair{13, &keep<wchar_t>});
  return 1;
}

}  // namespace nvtx
}  // namespace warpsight::cuda::client
