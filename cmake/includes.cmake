# Each build checks that a file includes only headers that its target may see: its own, those of the libraries that it
# links, and those that these pass on as PUBLIC. This file derives the rules, and check_includes.cmake applies them.

# Lets `target` include these headers, or all in a folder whose name ends in a slash, without linking their library. It is
# for the libraries that must depend on nothing when they are loaded.
function(warpsight_borrow_headers target)
  set_property(TARGET ${target} APPEND PROPERTY WARPSIGHT_BORROWED ${ARGN})
endfunction()

# Our own libraries among those in a property of `target`, with all that they pass on.
function(warpsight_visible_libraries target property result)
  set(visible "")
  get_target_property(libraries ${target} ${property})
  list(FILTER libraries INCLUDE REGEX "^warpsight_")
  foreach(library IN LISTS libraries)
    warpsight_visible_libraries(${library} INTERFACE_LINK_LIBRARIES passed_on)
    list(APPEND visible ${library} ${passed_on})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set(${result} "${visible}" PARENT_SCOPE)
endfunction()

# Appends the rules for the targets in `folder` and below to the variable `rules`. A file belongs to the target that
# lists it, or else to the nearest folder's first target that is compiled.
function(warpsight_add_include_rules folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  set(folder_is_taken FALSE)
  foreach(target IN LISTS targets)
    set(owned "")
    if(NOT folder_is_taken)
      set(owned ${folder})
      get_target_property(type ${target} TYPE)
      string(COMPARE NOTEQUAL ${type} INTERFACE_LIBRARY folder_is_taken)
    endif()
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    foreach(path IN LISTS owned sources)
      cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${folder} NORMALIZE)
      cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(APPEND rules "set(\"owner/${path}\" ${target})\n")
    endforeach()
    warpsight_visible_libraries(${target} LINK_LIBRARIES linked)
    warpsight_visible_libraries(${target} INTERFACE_LINK_LIBRARIES public)
    set(visible ${target} ${linked} ${public})
    list(REMOVE_DUPLICATES visible)
    get_property(borrowed TARGET ${target} PROPERTY WARPSIGHT_BORROWED)
    string(APPEND rules "set(sees/${target} ${visible})\nset(borrows/${target} ${borrowed})\n")
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    warpsight_add_include_rules(${below})
  endforeach()
  set(rules "${rules}" PARENT_SCOPE)
endfunction()

# Call it once the targets of these top-level folders are complete.
function(warpsight_check_includes)
  set(rules "")
  set(patterns "")
  foreach(folder IN LISTS ARGN)
    warpsight_add_include_rules(${PROJECT_SOURCE_DIR}/${folder})
    foreach(extension cpp h inc def in l y)
      list(APPEND patterns ${folder}/*.${extension})
    endforeach()
  endforeach()
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
  set(rules_file ${PROJECT_BINARY_DIR}/include_rules.cmake)
  file(CONFIGURE OUTPUT ${rules_file} CONTENT "${rules}set(patterns ${patterns})\n" @ONLY)

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake)
  add_custom_command(OUTPUT includes_checked COMMENT "Checking includes" DEPENDS ${script} ${rules_file} ${files}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DRULES=${rules_file} -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch includes_checked VERBATIM)
  add_custom_target(check_includes ALL DEPENDS includes_checked)
  # Nearly everything links this library, so a build of any one program checks too.
  add_dependencies(warpsight_support check_includes)
endfunction()
