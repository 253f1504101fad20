# All that the engine needs to build, with no root and no Qt. docs/installing.md has the commands.
name: warpsight
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - c-compiler
  - cmake >=3.25
  - ninja
  - pkg-config
  - flex
  - bison >=3.8
  - m4
  - cli11
  - elfutils
  - fmt
  - hdf5 * nompi*
  - libboost-headers
  - libhwy
  - liblzma-devel
  - lz4-c
  - muparser
  - nlohmann_json
  - tomlplusplus
  - zlib
  - zstd
