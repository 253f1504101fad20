add_test(NAME includes.TheWrongWayIsRefused COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/includes_test.py)
set_tests_properties(includes.TheWrongWayIsRefused PROPERTIES ENVIRONMENT
  "CMAKE=${CMAKE_COMMAND};RULES=${PROJECT_BINARY_DIR}/include_rules.cmake;WARPSIGHT_GUI=${WARPSIGHT_GUI}")
