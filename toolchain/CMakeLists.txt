# Each row of families.def has its description in families/. The names in a description's
# LIST_PROGRAMS are also those of the launcher's folder of links.
file(STRINGS families.def rows REGEX "^FAMILY")
list(TRANSFORM rows REPLACE "^FAMILY\\((.*)\\)$" "families/\\1.c" OUTPUT_VARIABLE descriptions)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS families.def ${descriptions})
set(programs)
foreach(description ${descriptions})
  file(READ ${description} text)
  if(text MATCHES "\\[LIST_PROGRAMS\\] =[ \n]*WORDS\\(([^)]*)\\)")
    string(REGEX MATCHALL "[^\", \n]+" names "${CMAKE_MATCH_1}")
    list(APPEND programs ${names})
  endif()
endforeach()
set(KERNCACHE_COMPILER_NAMES ${programs} PARENT_SCOPE)

kerncache_folder(
  SOURCES arguments.c binary_format.c compiler.c debug_options.c family.c language.c movable.c
          named_outputs.c path_macros.c program.c program_name.c program_role.c steps.c tokens.c
          ${descriptions}
  USES base)
