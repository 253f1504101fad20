# Gives Warpsight::log, to read and write logs, and Warpsight::engine, to simulate.
include(CMakeFindDependencyMacro)
foreach(dependency Threads fmt ZLIB LibLZMA nlohmann_json tomlplusplus hwy)
  find_dependency(${dependency})
endforeach()
include(${CMAKE_CURRENT_LIST_DIR}/WarpsightTargets.cmake)
