find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# See support/check.h.
if(WARPSIGHT_TESTS)
  add_compile_definitions(WARPSIGHT_CHECKS)
endif()
# Parsing the headers costs more than compiling most files, so each library is one unit.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# GCC then takes each file for a header, and would warn of file-local types in classes.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

warpsight_add_folders()

# What a program links to read and write logs, on this machine or another.
warpsight_library(log EXCLUDE / PUBLIC warpsight_log_analysis warpsight_log_import warpsight_log_live
  warpsight_log_profile warpsight_log_remote warpsight_log_report warpsight_log_store)
