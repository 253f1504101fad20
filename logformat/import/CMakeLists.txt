warpsight_library(log_import PRIVATE warpsight_log_store ZLIB::ZLIB)
