find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

warpsight_library(sweep PUBLIC warpsight_config warpsight_log warpsight_plugins
  PRIVATE warpsight_capture warpsight_launch warpsight_timing warpsight_trace tomlplusplus::tomlplusplus fmt::fmt
          nlohmann_json::nlohmann_json)
set_target_properties(warpsight_sweep PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(warpsight_sweep PRIVATE -O0)  # It only starts other processes.
