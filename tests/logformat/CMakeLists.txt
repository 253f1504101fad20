find_package(ZLIB REQUIRED)
warpsight_tests(logformat LIBRARIES warpsight_log ZLIB::ZLIB DEPENDS warpsight)
