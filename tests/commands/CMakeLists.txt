# One test for each NAME_test.py. They run whole commands as a user would; rig.py has what they share.
file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REGEX REPLACE "_test$" "" name ${name})
  add_test(NAME commands.${name} COMMAND /usr/bin/python3 -B ${script})
  set_tests_properties(commands.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
    "WARPSIGHT=$<TARGET_FILE:warpsight>;WARPSIGHT_GUI=${WARPSIGHT_GUI};WARPSIGHT_SANITIZE=${WARPSIGHT_SANITIZE}")
endforeach()
