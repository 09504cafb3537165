# Finds the NDK and uses its toolchain file.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ANDROID_NDK)
find_file(SKIFF_NDK_TOOLCHAIN build/cmake/android.toolchain.cmake
  PATHS ${ANDROID_NDK} ENV ANDROID_NDK_HOME ENV ANDROID_NDK_ROOT ENV ANDROID_NDK
  NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(NOT SKIFF_NDK_TOOLCHAIN)
  message(FATAL_ERROR "There is no Android NDK here; set ANDROID_NDK_HOME to one, r26 or later")
endif()
include(${SKIFF_NDK_TOOLCHAIN})
