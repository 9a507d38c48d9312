# Finds the compiler and the libraries. If one is missing, it stops with the command to install them.
function(require found what)
  if(NOT ${found})
    file(STRINGS ${PROJECT_SOURCE_DIR}/packages.txt packages REGEX "^[a-z]")
    list(JOIN packages " " packages)
    message(FATAL_ERROR "kith cannot be built without ${what}. On Debian or Ubuntu, run:\n"
                        " sudo apt-get update && sudo apt-get install ${packages}\n"
                        "On another Linux, install the same libraries with their headers.")
  endif()
endfunction()

find_program(ANY_COMPILER NAMES cc gcc clang)
if(NOT DEFINED ENV{CC} AND NOT CMAKE_C_COMPILER)
  require(ANY_COMPILER "a C compiler")
endif()
enable_language(C)

find_package(OpenMP)
require(OpenMP_C_FOUND "OpenMP")
find_package(PkgConfig)
require(PKG_CONFIG_FOUND "pkg-config")
pkg_check_modules(PACKAGES IMPORTED_TARGET expat freexl jansson libutf8proc libxxhash libzip sleef
                  zlib)
require(PACKAGES_FOUND "the libraries named above")
pkg_check_modules(POPT IMPORTED_TARGET popt)
require(POPT_FOUND "popt")
find_library(CSV_LIBRARY csv)
require(CSV_LIBRARY "libcsv")
find_library(READSTAT_LIBRARY readstat)
require(READSTAT_LIBRARY "ReadStat")

# What a program that links the installed static library must link too.
list(TRANSFORM OpenMP_C_LIB_NAMES PREPEND -l OUTPUT_VARIABLE STATIC_NEEDS)
list(APPEND STATIC_NEEDS ${PACKAGES_LDFLAGS} ${CSV_LIBRARY} ${READSTAT_LIBRARY} -lm)
