#include "engine/sweep/index.h"

#include <nlohmann/json.hpp>

#include "engine/base/units.h"
#include "support/files.h"

namespace warpsight::sweep {

Words finished_logs(const Path& folder) {
  const Location index{folder / index_file};
  Words logs;
  try {
    for (const nlohmann::json& point : nlohmann::json::parse(read_text_file(index.file, 64_MiB))) {
      logs.push_back(folder / point.at("log").get<std::string>());
    }
  } catch (const nlohmann::json::exception&) {
    throw InputError(index, "this is damaged; running the sweep again rewrites it");
  }
  if (logs.empty()) throw InputError(index, "this lists no finished point of a sweep");
  return logs;
}

}  // namespace warpsight::sweep
