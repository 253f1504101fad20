# The start-up hook lies beside libcuda.so.1, and is installed with that folder.
set(folder ${PROJECT_BINARY_DIR}/lib/warpsight/python)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.py)
file(GLOB modules CONFIGURE_DEPENDS warpsight_hook/*.py)
# A file where Python would make its folder of bytecode keeps an installed tree as it was installed.
file(CONFIGURE OUTPUT __pycache__ CONTENT "This file keeps Python from writing bytecode here.\n")
# A module that is deleted changes this list, and so goes from the copy too.
file(CONFIGURE OUTPUT sources.txt CONTENT "${sources}")

add_custom_command(OUTPUT ${folder}/sitecustomize.py COMMENT "Copying Python's start-up hook"
  DEPENDS ${sources} ${CMAKE_CURRENT_BINARY_DIR}/sources.txt
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}/warpsight_hook
  COMMAND ${CMAKE_COMMAND} -E copy __pycache__ ${modules} ${folder}/warpsight_hook
  COMMAND ${CMAKE_COMMAND} -E copy __pycache__ ${CMAKE_CURRENT_SOURCE_DIR}/sitecustomize.py ${folder} VERBATIM)
add_custom_target(warpsight_python_hook DEPENDS ${folder}/sitecustomize.py)
add_dependencies(warpsight warpsight_python_hook)
