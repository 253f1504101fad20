warpsight_library(explain PUBLIC warpsight_log PRIVATE fmt::fmt)
set_target_properties(warpsight_explain PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(warpsight_explain PRIVATE -O0)  # It only starts other processes.
