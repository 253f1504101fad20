warpsight_tests(ptx LIBRARIES warpsight_ptx)
