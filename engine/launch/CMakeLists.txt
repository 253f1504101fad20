find_package(tomlplusplus REQUIRED)

warpsight_library(launch PUBLIC warpsight_device PRIVATE tomlplusplus::tomlplusplus fmt::fmt)
set_source_files_properties(launch_file.cpp PROPERTIES COMPILE_OPTIONS -O0)
