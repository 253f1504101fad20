warpsight_add_folders()

# Cycle counts repeat exactly, so this guards accuracy without timing anything.
add_test(NAME validation.SmallWorkloadsStayCloseToTheH100
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/accuracy.py --build ${PROJECT_BINARY_DIR} --jobs 1 --size small
                 --limit 7 nbody pointer_chase sgemm_tiled transpose vecadd)
set_tests_properties(validation.SmallWorkloadsStayCloseToTheH100 PROPERTIES SKIP_REGULAR_EXPRESSION "needs nvcc")

add_test(NAME validation.TimelinesFollowTheCards
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/timelines.py --build ${PROJECT_BINARY_DIR} --limit 20
                 tail two_crews)
set_tests_properties(validation.TimelinesFollowTheCards PROPERTIES SKIP_REGULAR_EXPRESSION "needs nvcc")

add_test(NAME validation.TheReferencePageFollowsTheDeclarations WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND bash -c "docs/make_reference.sh '$<TARGET_FILE:warpsight>' | diff docs/reference.md -")

add_test(NAME validation.MicrobenchmarksGiveTheCardsFigures
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/microbench.py --build ${PROJECT_BINARY_DIR} --limit 3
                 units control shared operands)
set_tests_properties(validation.MicrobenchmarksGiveTheCardsFigures PROPERTIES SKIP_REGULAR_EXPRESSION "needs nvcc")
