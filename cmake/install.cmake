# What `make install` installs, or else what a wheel holds beside python/kith.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(DATA ${CMAKE_INSTALL_DATADIR})
if(SKBUILD)
  set(DATA ${SKBUILD_DATA_DIR}/share)
endif()
install(FILES ${PROJECT_BINARY_DIR}/kith.1 DESTINATION ${DATA}/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/kith.bash DESTINATION ${DATA}/bash-completion/completions
        RENAME kith)
install(FILES ${PROJECT_BINARY_DIR}/_kith DESTINATION ${DATA}/zsh/site-functions)
install(FILES ${PROJECT_BINARY_DIR}/kith.fish DESTINATION ${DATA}/fish/vendor_completions.d)

if(SKBUILD) # a wheel holds no symbolic links, so its library has no version in its name
  install(TARGETS kith_shared DESTINATION kith)
  install(TARGETS kith DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

set_target_properties(kith_shared PROPERTIES EXPORT_NAME kith VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(kith_static PROPERTIES EXPORT_NAME static)
target_link_libraries(kith_static INTERFACE "$<INSTALL_INTERFACE:${STATIC_NEEDS}>")
install(TARGETS kith)
install(TARGETS kith_shared kith_static EXPORT kith INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/kith TYPE INCLUDE)

set(CONFIG ${CMAKE_INSTALL_LIBDIR}/cmake/kith)
install(EXPORT kith NAMESPACE kith:: FILE kithConfig.cmake DESTINATION ${CONFIG})
write_basic_package_version_file(kithConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kithConfigVersion.cmake DESTINATION ${CONFIG})

# The paths are relative to the file, so that they hold for any prefix. kith-static is a module of
# its own because a linker that is given -lkith takes the shared library.
set(PKGCONFIG ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH PREFIX_FROM_PKGCONFIG /${PKGCONFIG} /)
string(REGEX REPLACE "/$" "" PREFIX_FROM_PKGCONFIG ${PREFIX_FROM_PKGCONFIG})
list(JOIN STATIC_NEEDS " " STATIC_NEEDS_TEXT)
set(LIBS_kith "-L\${libdir} -lkith")
set(LIBS_kith-static "\${libdir}/libkith.a ${STATIC_NEEDS_TEXT}")
foreach(module kith kith-static)
  set(LIBS_FOR_MODULE ${LIBS_${module}})
  configure_file(cmake/kith.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${PKGCONFIG})
endforeach()
