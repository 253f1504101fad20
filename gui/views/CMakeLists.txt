warpsight_gui_library(views PUBLIC warpsight_gui_figure
  HEADERS QApplication QBoxLayout QComboBox QDialog QLabel QLineEdit QMenu QMouseEvent QPainter QPushButton QTableView
          QTimer algorithm cmath map memory)
# Views only wire and lay out: the loops over data are in model/ and render/.
target_compile_options(warpsight_gui_views PRIVATE -O0)

file(GLOB presets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/configs ${PROJECT_SOURCE_DIR}/configs/*.toml)
list(TRANSFORM presets REPLACE "\\.toml$" "")
list(JOIN presets " " presets)
configure_file(build_info.h.in ${PROJECT_BINARY_DIR}/generated/gui/views/build_info.h @ONLY)
target_include_directories(warpsight_gui_views PRIVATE ${PROJECT_BINARY_DIR}/generated)
