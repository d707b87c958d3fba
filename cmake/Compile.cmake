# Flags and folders that every target shares.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out like an installation, so the programs find each other in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(KERNCACHE_HELPER_DIR libexec/kerncache)

add_compile_definitions(_GNU_SOURCE HASH_NONFATAL_OOM=1 KERNCACHE_VERSION="${PROJECT_VERSION}")
# Assertions stay on in every kind of build: a broken invariant must not become a wrong hit.
add_compile_options(-UNDEBUG)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wno-missing-field-initializers -Wno-format-nonliteral
                    -fstack-protector-strong -ffunction-sections -fdata-sections)
add_link_options(-Wl,--as-needed,--gc-sections,-z,relro,-z,now)
include_directories(${PROJECT_SOURCE_DIR})
if(KERNCACHE_WERROR)
  add_compile_options(-Werror)
endif()
if(KERNCACHE_SANITIZE)
  add_compile_options(-fsanitize=${KERNCACHE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KERNCACHE_SANITIZE})
endif()

# A program that users never run themselves.
function(kerncache_helper target)
  set_target_properties(${target} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${KERNCACHE_HELPER_DIR})
  install(TARGETS ${target} DESTINATION ${KERNCACHE_HELPER_DIR})
endfunction()
