warpsight_tests(exec LIBRARIES exec_driver)
