# CPack runs this on the installed tree, before it packs it.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/ALL_COMPONENTS_IN_ONE/usr)
file(GLOB to_compress ${usr}/share/man/*/*)

if(CPACK_GENERATOR STREQUAL DEB)
  set(docs ${usr}/share/doc/kerncache)
  set(debian ${CMAKE_CURRENT_LIST_DIR}/debian)
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  configure_file(${debian}/changelog.in ${docs}/changelog @ONLY NO_SOURCE_PERMISSIONS)
  configure_file(${debian}/copyright ${docs}/copyright COPYONLY NO_SOURCE_PERMISSIONS)
  configure_file(${debian}/lintian-overrides ${usr}/share/lintian/overrides/kerncache COPYONLY
                 NO_SOURCE_PERMISSIONS)
  file(REMOVE ${docs}/LICENSE) # `copyright` points to Debian's copy
  list(APPEND to_compress ${docs}/changelog)
endif()

if(to_compress)
  execute_process(COMMAND gzip -9n ${to_compress} COMMAND_ERROR_IS_FATAL ANY)
endif()
