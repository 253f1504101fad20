find_library(MUPARSER_LIBRARY muparser REQUIRED)

# The three headers in the folder above are where other projects start, and belong to this library.
warpsight_library(log_analysis SOURCES ../reader.h ../tables.h ../tracks.h
  PUBLIC warpsight_log_store PRIVATE ${MUPARSER_LIBRARY})
