warpsight_library(device
  PUBLIC warpsight_config warpsight_exec warpsight_timing warpsight_log
  PRIVATE warpsight_lower fmt::fmt)
