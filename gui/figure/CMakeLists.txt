warpsight_gui_library(figure PUBLIC warpsight_gui_render Qt6::Widgets PRIVATE Qt6::Charts Qt6::Svg
  HEADERS QPainter algorithm cmath map memory)
target_compile_options(warpsight_gui_figure PRIVATE -O0)
