find_package(tomlplusplus REQUIRED)

# The plain records, for code that makes samples but writes no file.
add_library(warpsight_log_records INTERFACE domain.h ideal.h records.h timebase.h)
target_include_directories(warpsight_log_records INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

warpsight_library(log_schema PUBLIC warpsight_log_records warpsight_support PRIVATE tomlplusplus::tomlplusplus)
