#include "support/options/syntax.h"

#include "support/reach.h"

namespace warpsight {
namespace {

const Option* find_option(const Syntax& syntax, const std::string& name) {
  for (const Option& option : syntax.options) {
    if ((',' + option.names + ',').find(',' + name + ',') != std::string::npos) return &option;
  }
  return nullptr;
}

}  // namespace

Option plugin_option(std::vector<std::string>& files) {
  return {"--plugin", "FILE", &files, "Load your own policies or observers from a .cpp file or a shared library"};
}

Option allow_option() {
  return {"--allow", "PLACE", &allowed_places(),
          "Let files lead out of their folders, to this folder or file, or to HOST: by ssh; repeatable"};
}

SplitArguments split_arguments(const Syntax& syntax, std::span<const std::string> arguments) {
  SplitArguments split;
  auto next = arguments.begin();
  while (next != arguments.end() && next->starts_with('-') && *next != "--") {
    const std::string& word = *next++;
    const bool is_long = word.starts_with("--");
    GivenOption given{.name = word.substr(0, is_long ? word.find('=') : 2), .words = {word}};
    if (given.name != word) given.value = word.substr(given.name.size() + (is_long ? 1 : 0));
    if (const Option* option = find_option(syntax, given.name)) {
      given.target = std::visit([](const void* target) { return target; }, option->target);
      const bool is_flag = std::holds_alternative<bool*>(option->target);
      if (!is_flag && !given.value && next != arguments.end()) given.value = given.words.emplace_back(*next++);
    }
    split.options.push_back(std::move(given));
  }
  split.rest.assign(next, arguments.end());
  return split;
}

}  // namespace warpsight
