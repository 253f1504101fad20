#Only headers of Boost are used.conda - forge's package of those has no files for find_package.
find_path(BOOST_INCLUDE_DIR boost / tokenizer.hpp REQUIRED)

    warpsight_library(log_profile PUBLIC warpsight_log_analysis PRIVATE warpsight_log_report warpsight_log_store)
        target_include_directories(warpsight_log_profile SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
