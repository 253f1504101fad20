find_package(tomlplusplus REQUIRED)

qt_wrap_cpp(mocs model.h document.h proofs.h viewport.h)
warpsight_gui_library(model SOURCES ${mocs} PUBLIC warpsight_log Qt6::Core PRIVATE tomlplusplus::tomlplusplus
  HEADERS QAbstractTableModel QObject QStringList QTimer algorithm cmath map memory)
target_compile_options(warpsight_gui_model PRIVATE -O1)
# Its loops see every cell of a heatmap 17 times.
set_source_files_properties(spikes.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
