# include/ and lib/ are added from the top, since kernel-tools/ lies between them and these.
add_subdirectory(preload)
add_subdirectory(nvrtc)
add_subdirectory(launcher)
add_subdirectory(python)
add_subdirectory(cli)
