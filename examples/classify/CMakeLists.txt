find_library(STB_LIBRARY stb REQUIRED)

add_executable(classify classify.cc)
target_link_libraries(classify PRIVATE skiff::shared ${STB_LIBRARY})
