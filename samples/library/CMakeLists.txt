cmake_minimum_required(VERSION 3.25)
project(WarpsightLibrarySample LANGUAGES CXX)

find_package(Warpsight 0.1 REQUIRED)
add_executable(compare_schedulers compare_schedulers.cpp)
target_link_libraries(compare_schedulers PRIVATE Warpsight::engine Warpsight::log)
