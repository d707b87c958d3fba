# The public headers.
kerncache_folder()
target_include_directories(client-include INTERFACE .)
install(DIRECTORY kerncache TYPE INCLUDE)

# A kernel with scopes finds its header in PREFIX/include, in a build tree too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kerncache ${PROJECT_BINARY_DIR}/include/kerncache
     SYMBOLIC)
