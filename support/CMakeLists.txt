find_package(CLI11 REQUIRED)

warpsight_library(support PUBLIC fmt::fmt PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
set_source_files_properties(options/parse.cpp options/run.cpp options/viewer.cpp PROPERTIES COMPILE_OPTIONS -O0)
