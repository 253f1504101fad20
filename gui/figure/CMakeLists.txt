warpsight_gui_library(figure PUBLIC warpsight_gui_render Qt6::Widgets PRIVATE Qt6::Charts Qt6::Svg
  HEADERS QPainter algorithm cmath map memory)
target_compile_options(warpsight_gui_figure PRIVATE -O0)

# Parsing the headers costs more than compiling these files, so each folder below is one unit.
set_target_properties(warpsight_gui_figure PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(folder commands data paint tables)
  file(GLOB members ${folder}/*.cpp)
  set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${folder})
endforeach()
