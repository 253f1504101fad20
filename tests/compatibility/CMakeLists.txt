add_test(NAME compatibility.StoredFilesStillOpenWhole
  COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/compatibility_test.py)
set_tests_properties(compatibility.StoredFilesStillOpenWhole PROPERTIES
  ENVIRONMENT "WARPSIGHT=$<TARGET_FILE:warpsight>;WARPSIGHT_GUI=${WARPSIGHT_GUI}")
