warpsight_library(isa PUBLIC warpsight_base)
