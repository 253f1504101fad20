find_package(Qt6 REQUIRED COMPONENTS Test)
warpsight_tests(gui LIBRARIES warpsight_gui_views Qt6::Test DEPENDS warpsight warpsight-gui)
target_sources(gui_tests PRIVATE ../logformat/rig.cpp)
target_precompile_headers(gui_tests PRIVATE <gtest/gtest.h> <QApplication> <QTest> <QWidget>)
