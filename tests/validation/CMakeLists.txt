warpsight_add_folders()

# Cycle counts repeat exactly, so these guard accuracy without timing anything.
function(card_test name script)
  add_test(NAME validation.${name}
           COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} --build ${PROJECT_BINARY_DIR} ${ARGN})
  set_tests_properties(validation.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "needs nvcc")
endfunction()

card_test(SmallWorkloadsStayCloseToTheH100 accuracy.py --jobs 1 --size small --limit 7)
# A product by each way of loading its tiles, a skinny one, attention, and a kernel that only streams.
card_test(TunedKernelsStayCloseToTheH100 accuracy.py --jobs 1 --suite tuned --limit 7
          fp8_128x256 matmul_tma_128x256 matmul_16_rows attention_64_causal rms_norm)
card_test(TimelinesFollowTheCards timelines.py --limit 20 tail two_crews)
card_test(MicrobenchmarksGiveTheCardsFigures microbench.py --limit 3 units control shared operands)
card_test(L2AndDramGiveTheCardsFigures microbench.py --limit 5 latency bandwidth loaded)
add_test(NAME validation.PowerStaysCloseToTheH100s
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/power.py compare --warpsight $<TARGET_FILE:warpsight> --jobs 1
                 --limit 10 rotary product_batched)

add_test(NAME validation.TheReferencePageFollowsTheDeclarations WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND bash -c "docs/make_reference.sh '$<TARGET_FILE:warpsight>' | diff docs/reference.md -")
