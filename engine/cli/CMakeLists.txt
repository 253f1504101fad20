find_package(CLI11 REQUIRED)

# Subcommands register themselves, so their files belong to the program: a library's would be left out unreferenced.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpsight ${sources})
warpsight_configure(warpsight)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS WARPSIGHT_VERSION="${PROJECT_VERSION}")
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(warpsight PRIVATE
  CLI11::CLI11
  fmt::fmt
  warpsight_log
  warpsight_support
  warpsight_timing
)
