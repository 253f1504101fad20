find_package(nlohmann_json REQUIRED)

# Subcommands register themselves, so their files belong to the program: a library's would be left out unreferenced.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpsight ${sources})
warpsight_configure(warpsight)
# It finds the library of engine/api from its own place, also in the copy that a sweep keeps.
set_target_properties(warpsight PROPERTIES BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "$ORIGIN/../lib/warpsight/api")
add_dependencies(warpsight warpsight_cuda_client stand_in_libraries)
set_source_files_properties(main.cpp build_name.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPSIGHT_VERSION="${PROJECT_VERSION}")
set_source_files_properties(metrics.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(warpsight PRIVATE
  fmt::fmt
  nlohmann_json::nlohmann_json
  warpsight_capture
  warpsight_checkpoint
  warpsight_cuda_server
  warpsight_explain
  warpsight_launch
  warpsight_log
  warpsight_lower
  warpsight_plugins
  warpsight_support
  warpsight_sweep
  warpsight_timing
  warpsight_trace
)
