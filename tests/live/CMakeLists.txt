# Tests of live runs once more, with the log named as HOST:PATH.
function(warpsight_test_through_sshd name program filter)
  add_test(NAME live.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_sshd.sh $<TARGET_FILE:${program}>
    --gtest_filter=${filter})
  set_tests_properties(live.${name} PROPERTIES
    ENVIRONMENT "WARPSIGHT=$<TARGET_FILE:warpsight>" SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

warpsight_test_through_sshd(RunsAreSteeredAndKilledThroughARealSshd logformat_tests LiveRun.*)
if(WARPSIGHT_GUI)
  warpsight_test_through_sshd(TheWindowSteersARunThroughARealSshd gui_tests Live.PausingAndStepping*)
  warpsight_test_through_sshd(TheViewsFollowARunThroughARealSshd gui_tests Views.ALiveRun*)
endif()
