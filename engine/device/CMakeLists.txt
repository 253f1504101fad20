warpsight_library(device
  PUBLIC warpsight_config warpsight_exec warpsight_timing warpsight_log
  PRIVATE warpsight_lower fmt::fmt)
set_target_properties(warpsight_device PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
