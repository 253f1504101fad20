if(WARPSIGHT_SANITIZE)
  return()
endif()

# The others use the package that the first installs.
set(tests install package fit)
if(WARPSIGHT_GUI)
  list(APPEND tests study)
endif()
foreach(name IN LISTS tests)
  add_test(NAME package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_python.sh ${PROJECT_BINARY_DIR} ${name}_test.py)
  set_tests_properties(package.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT WARPSIGHT_GUI=${WARPSIGHT_GUI})
  if(name STREQUAL install)
    set_tests_properties(package.${name} PROPERTIES FIXTURES_SETUP python_package)
  else()
    set_tests_properties(package.${name} PROPERTIES FIXTURES_REQUIRED python_package)
  endif()
endforeach()
