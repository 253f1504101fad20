find_package(tomlplusplus REQUIRED)

warpsight_library(launch PUBLIC warpsight_device PRIVATE warpsight_lower tomlplusplus::tomlplusplus fmt::fmt)
set_source_files_properties(launch_file.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(warpsight_launch PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
