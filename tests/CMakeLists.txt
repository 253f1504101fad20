find_package(GTest REQUIRED)
include(GoogleTest)

if(WARPSIGHT_GUI)
  warpsight_add_folders()
else()
  warpsight_add_folders(gui)
endif()
