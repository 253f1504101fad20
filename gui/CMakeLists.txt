find_package(Qt6 6.2 REQUIRED COMPONENTS Core Gui Widgets Charts Svg)

# A library of the viewer. Parsing Qt's headers takes longer than compiling most of our files, so HEADERS are
# precompiled.
function(warpsight_gui_library name)
  cmake_parse_arguments(ARG "" "" "HEADERS" ${ARGN})
  warpsight_library(gui_${name} ${ARG_UNPARSED_ARGUMENTS})
  target_compile_definitions(warpsight_gui_${name} PUBLIC QT_NO_KEYWORDS)
  list(TRANSFORM ARG_HEADERS REPLACE "(.+)" "<\\1>")
  target_precompile_headers(warpsight_gui_${name} PRIVATE ${ARG_HEADERS})
endfunction()

warpsight_add_folders()

add_executable(warpsight-gui main.cpp)
warpsight_configure(warpsight-gui)
target_compile_options(warpsight-gui PRIVATE -O0)
target_link_libraries(warpsight-gui PRIVATE warpsight_gui_views)
