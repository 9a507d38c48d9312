cmake_minimum_required(VERSION 3.18)
project(kith_example LANGUAGES C)

find_package(kith 0.1 REQUIRED)

add_executable(risks risks.c)
target_link_libraries(risks PRIVATE kith::kith)

add_executable(risks_static risks.c)
target_link_libraries(risks_static PRIVATE kith::static)
