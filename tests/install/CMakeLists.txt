# A sanitized library does not link into an ordinary program.
if(NOT WARPSIGHT_SANITIZE)
  add_test(NAME install.AMovedTreeRunsAndServesFindPackage
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/moved_tree.sh ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
  # Installing writes the man page and a manifest into the build folder.
  set_tests_properties(install.AMovedTreeRunsAndServesFindPackage PROPERTIES RESOURCE_LOCK installing)
endif()
