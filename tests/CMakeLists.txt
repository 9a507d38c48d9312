pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB SUPPORT_SOURCES CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${SUPPORT_SOURCES})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC KITH_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           PRIVATE KITH_PROGRAM="${PROJECT_BINARY_DIR}/kith")
target_link_libraries(test_support PUBLIC kith_static PkgConfig::CMOCKA)

# A program named test_simd_* runs once for each CPU level, and skips a level that the CPU lacks.
file(GLOB TEST_SOURCES CONFIGURE_DEPENDS test_*.c)
foreach(source ${TEST_SOURCES})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(name MATCHES "^test_simd_")
    foreach(level ${CPU_LEVELS})
      add_test(NAME ${name}.${level} COMMAND ${name})
      set_tests_properties(${name}.${level} PROPERTIES ENVIRONMENT KITH_CPU=${level}
                                                       SKIP_RETURN_CODE 77)
    endforeach()
  else()
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()

set_tests_properties(test_allocation PROPERTIES COST 100) # the longest starts first

# Each file of pytest's is a test, and runs in a virtual environment that the first of them makes.
if(NOT KITH_SANITIZE)
  set(VENV ${PROJECT_BINARY_DIR}/venv)
  add_test(NAME python_environment WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND scripts/make-venv ${VENV} tests/python/requirements.txt)
  set_tests_properties(python_environment PROPERTIES FIXTURES_SETUP python)
  # Where Python is told to keep no bytecode, each process would compile pandas and the rest anew.
  set(VARIABLES PYTHONDONTWRITEBYTECODE= PYTHONPATH=${PROJECT_BINARY_DIR}/python
                KITH_PROGRAM=${PROJECT_BINARY_DIR}/kith)
  file(GLOB PYTHON_TESTS CONFIGURE_DEPENDS python/test_*.py)
  foreach(source ${PYTHON_TESTS})
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME python.${name} COMMAND ${VENV}/bin/python -m pytest ${source})
    set_tests_properties(python.${name} PROPERTIES FIXTURES_REQUIRED python
                                                   ENVIRONMENT "${VARIABLES}")
  endforeach()
  set_tests_properties(python_environment python.test_classifier python.test_docs PROPERTIES COST 50)
endif()

# The fuzz targets are always compiled, so that they stay current. fuzz/run links and runs them.
file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS fuzz/*.c)
foreach(source ${FUZZ_SOURCES})
  get_filename_component(name ${source} NAME_WE)
  add_library(fuzz_${name}_object OBJECT ${source})
  target_link_libraries(fuzz_${name}_object PUBLIC kith_static)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_${name}_object)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

# These two make the library's calls fail, one at a time.
target_link_options(test_allocation PRIVATE LINKER:--wrap=posix_memalign,--wrap=reallocarray)
target_link_options(test_folder PRIVATE LINKER:--wrap=renameat)
