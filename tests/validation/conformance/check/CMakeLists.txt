warpsight_tests(conformance LIBRARIES conformance_suite exec_driver hwy::hwy DEPENDS conformance_ptx)
