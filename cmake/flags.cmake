# The hot loops are written in SIMD by hand, so -O3 would only make the rest larger.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# Without contraction, host arithmetic rounds alike on every processor.
add_compile_options(-Wall -Wextra -ffp-contract=off -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64)  # Or fstat fails on large files and inode numbers.
endif()

# SMALL is for sources whose speed hardly matters. LEAN is for those that load and plan: nearly as
# small, and nearly as fast as -O2.
set(small -Os)
set(lean "")
# A build without the importers is for a device, where size counts.
if(NOT SKIFF_BUILD_IMPORTERS)
  # Only the importers need RTTI, and only functions that may throw need unwind tables.
  string(APPEND CMAKE_CXX_FLAGS_RELEASE
    " -fno-rtti -fno-asynchronous-unwind-tables -fno-unwind-tables")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # These shorten each function's entry, exits and unwind table, and leave its loops alone. Only
    # when it writes the tables itself does GCC leave out the functions that cannot throw.
    string(APPEND CMAKE_CXX_FLAGS_RELEASE " -fomit-frame-pointer -fno-shrink-wrap -fno-dwarf2-cfi-asm")
    # The assembler packs the tables, by a quarter, only if they are of DWARF 2.
    if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-g")
      string(APPEND CMAKE_CXX_FLAGS_RELEASE " -gdwarf-2 -g0")
    endif()
    # Or each file gets its own specialized copies of the standard library's functions.
    set(no_copies -fno-ipa-cp -fno-ipa-sra -fno-partial-inlining)
    set(small -Os ${no_copies} --param=early-inlining-insns=2 --param=uninlined-function-insns=8)
    set(lean ${no_copies} -fno-tree-vectorize -freorder-blocks-algorithm=simple
      --param=max-inline-insns-single=15 --param=max-inline-insns-auto=6 --param=early-inlining-insns=4)
  else()
    set(lean -Os)
  endif()
endif()
set(SKIFF_SMALL_CODE "$<$<CONFIG:Release>:${small}>")
set(SKIFF_LEAN_CODE "$<$<CONFIG:Release>:${lean}>")

# Parsing headers is most of the work on a target of many short sources.
function(skiff_precompile target)
  target_precompile_headers(${target} PRIVATE <cmath> <functional> <map> <set> ${ARGN})
endfunction()

if(ANDROID)
  add_link_options(LINKER:--icf=safe LINKER:--pack-dyn-relocs=android)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
  if(CMAKE_CROSSCOMPILING)
    # Android 15 and the Raspberry Pi 5 may have 16 KB pages.
    set(SKIFF_PAGE_SIZE 16384 CACHE STRING "The largest page size that the binaries load on")
    add_link_options(LINKER:-z,max-page-size=${SKIFF_PAGE_SIZE})
    find_program(SKIFF_LLD NAMES ld.lld-22 ld.lld)
  endif()
  # LLD folds equal functions, whose addresses Skiff never compares, and pads no segment in the file.
  if(SKIFF_LLD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    # GCC looks for it only under this name.
    file(CREATE_LINK ${SKIFF_LLD} ${PROJECT_BINARY_DIR}/ld.lld SYMBOLIC)
    add_link_options(-B${PROJECT_BINARY_DIR}/ -fuse-ld=lld
      LINKER:--icf=all,-O2,-z,common-page-size=${SKIFF_PAGE_SIZE})
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-psabi -falign-functions=4 -falign-jumps=4)
    if(CMAKE_SIZEOF_VOID_P EQUAL 4)
      add_compile_options(-mfp16-format=ieee)
    endif()
    if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
      add_compile_definitions(_Float16=__fp16)  # Its C++ has the type only by ARM's name.
    endif()
  endif()
endif()
