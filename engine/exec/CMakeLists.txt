warpsight_library(exec PUBLIC warpsight_isa)
