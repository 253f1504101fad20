warpsight_library(test_helpers PUBLIC warpsight_support GTest::gtest)
target_compile_definitions(warpsight_test_helpers PRIVATE
  WARPSIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" WARPSIGHT_BINARY_DIR="${PROJECT_BINARY_DIR}")
