set(script ${CMAKE_CURRENT_SOURCE_DIR}/sweep_test.py)
add_test(NAME sweep.OnLocalCores COMMAND /usr/bin/python3 ${script} LocalSweeps)
add_test(NAME sweep.ThroughSlurm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_slurm.sh /usr/bin/python3 ${script} SlurmSweeps)
set_tests_properties(sweep.OnLocalCores sweep.ThroughSlurm PROPERTIES
  ENVIRONMENT "WARPSIGHT=$<TARGET_FILE:warpsight>" SKIP_RETURN_CODE 77 TIMEOUT 300)
