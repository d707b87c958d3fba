kerncache_folder(SOURCES library.c USES toolchain LIBRARIES ${CMAKE_DL_LIBS})

add_executable(kerncache-nvrtc main.c)
target_link_libraries(kerncache-nvrtc PRIVATE client-nvrtc)
kerncache_helper(kerncache-nvrtc)
