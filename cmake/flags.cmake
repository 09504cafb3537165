# The hot loops are written in SIMD by hand, so -O3 would only make the rest larger.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# Without contraction, host arithmetic rounds alike on every processor.
add_compile_options(-Wall -Wextra -ffp-contract=off -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64)  # Or fstat fails on large files and inode numbers.
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
  # Android 15 and the Raspberry Pi 5 may have 16 KB pages, and some arm64 kernels have 64 KB.
  if(ANDROID OR CMAKE_SIZEOF_VOID_P EQUAL 4)
    add_link_options(LINKER:-z,max-page-size=16384)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-psabi)
    if(CMAKE_SIZEOF_VOID_P EQUAL 4)
      add_compile_options(-mfp16-format=ieee)
    endif()
    if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
      add_compile_definitions(_Float16=__fp16)  # Its C++ has the type only by ARM's name.
    endif()
  endif()
endif()
