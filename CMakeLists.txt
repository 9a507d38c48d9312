cmake_minimum_required(VERSION 3.18)
project(kith VERSION 0.1.0 DESCRIPTION "Learning from graphs of patients" LANGUAGES NONE)
include(cmake/dependencies.cmake)

option(KITH_TESTS "Build the tests and the benchmarks" ON)
option(KITH_WERROR "Treat warnings as errors" OFF)
option(KITH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
if(SKBUILD) # pip is building a wheel, which is stripped
  set(CMAKE_C_FLAGS_RELEASE "-O2")
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE KITH_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -fno-math-errno)
if(KITH_WERROR)
  add_compile_options(-Werror)
endif()
if(KITH_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# What every part of the library compiles and links with.
add_library(kith_common INTERFACE)
target_include_directories(kith_common INTERFACE include src)
target_link_libraries(kith_common INTERFACE OpenMP::OpenMP_C PkgConfig::PACKAGES ${CSV_LIBRARY}
                      ${READSTAT_LIBRARY} m)

file(GLOB_RECURSE LIBRARY_SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER LIBRARY_SOURCES EXCLUDE REGEX "/src/kernels/simd/")
add_library(kith_objects OBJECT ${LIBRARY_SOURCES})
target_link_libraries(kith_objects PRIVATE kith_common)
set(OBJECTS $<TARGET_OBJECTS:kith_objects>)

# The pages' style sheets and script become arrays in the library.
file(GLOB ASSETS CONFIGURE_DEPENDS src/report/assets/*)
add_custom_command(OUTPUT assets.c DEPENDS cmake/embed.cmake ${ASSETS} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${ASSETS}" -DOUTPUT=assets.c
                           -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(kith_objects PRIVATE ${PROJECT_BINARY_DIR}/assets.c)

# The sources in src/kernels/simd are compiled once for each CPU level.
set(CPU_LEVELS portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND CPU_LEVELS avx2 avx512)
  set(FLAGS_avx2 -mavx2 -mfma)
  set(FLAGS_avx512 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl -mavx512bw)
endif()
file(GLOB SIMD_SOURCES CONFIGURE_DEPENDS src/kernels/simd/*.c)
foreach(level ${CPU_LEVELS})
  add_library(kith_${level} OBJECT ${SIMD_SOURCES})
  target_link_libraries(kith_${level} PRIVATE kith_common)
  target_compile_definitions(kith_${level} PRIVATE KITH_LEVEL=${level})
  target_compile_options(kith_${level} PRIVATE ${FLAGS_${level}} -ffp-contract=fast)
  if(KITH_SANITIZE) # these checks would keep the tiles out of the registers, at ten times the cost
    target_compile_options(kith_${level} PRIVATE -O2 -fno-sanitize-address-use-after-scope
                           -fno-sanitize=alignment,bounds,null,object-size,pointer-overflow)
  endif()
  list(APPEND OBJECTS $<TARGET_OBJECTS:kith_${level}>)
endforeach()

add_library(kith_static STATIC ${OBJECTS})
target_link_libraries(kith_static PUBLIC $<BUILD_INTERFACE:kith_common>)

# It exports what include/kith marks with KITH_API, and nothing else.
add_library(kith_shared SHARED ${OBJECTS})
target_link_libraries(kith_shared PRIVATE kith_common)
target_link_options(kith_shared PRIVATE LINKER:--no-undefined
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
set_target_properties(kith_static kith_shared PROPERTIES OUTPUT_NAME kith)

file(GLOB CLI_SOURCES CONFIGURE_DEPENDS cli/*.c)
add_executable(kith ${CLI_SOURCES})
target_link_libraries(kith PRIVATE kith_static PkgConfig::POPT)

# The man page and the completions follow from the table of options.
file(GLOB MANUAL_SOURCES CONFIGURE_DEPENDS cli/manual/*.c)
add_executable(write_manual ${MANUAL_SOURCES})
target_include_directories(write_manual PRIVATE include)
target_link_libraries(write_manual PRIVATE kith_shared)
add_custom_command(OUTPUT kith.1 kith.bash _kith kith.fish COMMAND write_manual DEPENDS write_manual)
add_custom_target(product ALL DEPENDS kith.1)
add_dependencies(product kith kith_shared)
include(cmake/install.cmake)

if(KITH_TESTS)
  # With PYTHONPATH=build/python, `import kith` finds the package as a wheel would lay it out.
  add_custom_target(python_package ALL VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -rf python/kith
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/python/kith python/kith
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:kith_shared> python/kith/libkith.so)
  add_dependencies(python_package kith_shared)

  file(GLOB BENCH_SOURCES CONFIGURE_DEPENDS bench/*.c)
  foreach(source ${BENCH_SOURCES})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_link_libraries(bench_${name} PRIVATE kith_static)
    set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY bench)
  endforeach()

  enable_testing()
  add_subdirectory(tests)
endif()
