# A tree that can be moved, in three components: engine, viewer and development. The programs find each other and their
# files from their own place, so these folders are fixed.
include(CMakePackageConfigHelpers)

install(TARGETS warpsight RUNTIME DESTINATION bin COMPONENT engine)
# A folder that no loader searches: only the programs that `warpsight run` starts may get these in place of NVIDIA's.
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpsight DESTINATION lib USE_SOURCE_PERMISSIONS COMPONENT engine
  PATTERN libwarpsight_api.so EXCLUDE)
install(DIRECTORY configs samples DESTINATION share/warpsight USE_SOURCE_PERMISSIONS COMPONENT engine
  PATTERN *.h5 EXCLUDE REGEX "samples/study/(results|figures|paper\\.(aux|log|pdf)|\\..*)$" EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/warpsight COMPONENT engine)
install(FILES README.md DESTINATION share/doc/warpsight COMPONENT engine OPTIONAL)
install(FILES LICENSE DESTINATION share/doc/warpsight RENAME copyright COMPONENT engine)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME warpsight COMPONENT engine)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:warpsight>\" manual
  OUTPUT_FILE \"${PROJECT_BINARY_DIR}/warpsight.1\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT engine)
install(FILES ${PROJECT_BINARY_DIR}/warpsight.1 DESTINATION share/man/man1 COMPONENT engine)

if(WARPSIGHT_GUI)
  install(TARGETS warpsight-gui RUNTIME DESTINATION bin COMPONENT viewer)
  install(FILES packaging/warpsight.desktop DESTINATION share/applications COMPONENT viewer)
  install(FILES packaging/warpsight.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT viewer)
endif()

# Each library warpsight_NAME below `folder` is Warpsight::NAME to other projects.
function(warpsight_export_libraries folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "STATIC|OBJECT|INTERFACE" OR target STREQUAL warpsight_api)
      string(REPLACE warpsight_ "" name ${target})
      set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
      target_compile_features(${target} INTERFACE cxx_std_20)
      install(TARGETS ${target} EXPORT Warpsight INCLUDES DESTINATION include/warpsight
        LIBRARY DESTINATION lib/warpsight/api COMPONENT engine
        ARCHIVE DESTINATION lib COMPONENT development OBJECTS DESTINATION lib/cmake/Warpsight COMPONENT development)
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    warpsight_export_libraries(${below})
  endforeach()
endfunction()

foreach(folder support logformat engine)
  warpsight_export_libraries(${folder})
  install(DIRECTORY ${folder} DESTINATION include/warpsight COMPONENT development
    FILES_MATCHING PATTERN *.h PATTERN *.inc PATTERN *.def REGEX "engine/(cli|cuda/client|libraries)$" EXCLUDE)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/ DESTINATION include/warpsight COMPONENT development)
install(EXPORT Warpsight NAMESPACE Warpsight:: FILE WarpsightTargets.cmake DESTINATION lib/cmake/Warpsight
  COMPONENT development)
write_basic_package_version_file(WarpsightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES packaging/WarpsightConfig.cmake ${PROJECT_BINARY_DIR}/WarpsightConfigVersion.cmake
  DESTINATION lib/cmake/Warpsight COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Warpsight project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The stand-ins name libcuda.so.1 with no path, so that they also run on a real driver.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib/warpsight)
set(CPACK_DEBIAN_ENGINE_PACKAGE_NAME warpsight)
set(CPACK_DEBIAN_ENGINE_DESCRIPTION "The simulator and its commands. It needs no Qt and no CUDA toolkit.")
set(CPACK_DEBIAN_ENGINE_PACKAGE_SUGGESTS "warpsight-viewer, openssh-client, g++")
set(CPACK_DEBIAN_VIEWER_PACKAGE_NAME warpsight-viewer)
set(CPACK_DEBIAN_VIEWER_DESCRIPTION "The desktop viewer, and figures. It links Qt Charts, so it is under the GPL 3.0.")
set(CPACK_DEBIAN_VIEWER_PACKAGE_DEPENDS
  "warpsight (= ${PROJECT_VERSION}), qt6-qpa-plugins, fonts-inter, fonts-liberation, fonts-dejavu-core")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME warpsight-dev)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The log library and the engine, for find_package(Warpsight).")
string(JOIN ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "warpsight (= ${PROJECT_VERSION})" libfmt-dev libhdf5-dev
  libhwy-dev libmuparser-dev libtomlplusplus-dev nlohmann-json3-dev libelf-dev libzstd-dev liblz4-dev liblzma-dev
  zlib1g-dev)
include(CPack)
