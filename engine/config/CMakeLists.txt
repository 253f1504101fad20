find_package(tomlplusplus REQUIRED)

file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
foreach(preset_file IN LISTS preset_files)
  cmake_path(GET preset_file STEM preset_name)
  file(READ ${preset_file} preset_text)
  string(APPEND preset_entries "{\"${preset_name}\", R\"preset(${preset_text})preset\"},\n")
endforeach()
configure_file(presets.cpp.in presets.cpp @ONLY)

warpsight_library(config SOURCES ${CMAKE_CURRENT_BINARY_DIR}/presets.cpp
  PUBLIC warpsight_base PRIVATE tomlplusplus::tomlplusplus)
