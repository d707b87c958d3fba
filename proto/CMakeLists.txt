set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
set(generated_sources)
foreach(name admin bundle journal wire)
  add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h
                     COMMAND ${PROTOC_C} --c_out=${generated} -I${CMAKE_CURRENT_SOURCE_DIR}
                             ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto
                     DEPENDS ${name}.proto VERBATIM)
  list(APPEND generated_sources ${generated}/${name}.pb-c.c)
endforeach()

kerncache_folder(
  SOURCES aliases.c bundle_stream.c channel.c description.c disk.c frame.c identity.c journal.c
          manifest.c reason.c request.c signature.c slots.c template_text.c variables.c
          ${generated_sources}
  USES base
  LIBRARIES PkgConfig::libprotobuf-c)
target_include_directories(proto SYSTEM PUBLIC ${generated})
