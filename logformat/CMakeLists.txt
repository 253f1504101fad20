# The plain records, for code that makes samples but writes no file.
add_library(warpsight_log_records INTERFACE)
target_include_directories(warpsight_log_records INTERFACE ${PROJECT_SOURCE_DIR})
