warpsight_library(support PUBLIC fmt::fmt)
