cmake_minimum_required(VERSION 3.24)
project(App LANGUAGES C)

find_package(Looplift REQUIRED)

add_library(vectors vectors.c)
looplift_translate(vectors OPTIONS --looplift-require-offload)

add_executable(app main.c report.c)
target_compile_definitions(app PRIVATE COUNT=1000)
target_link_libraries(app PRIVATE vectors)
looplift_translate(app)
