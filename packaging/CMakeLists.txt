# The packages of the system service: `cpack` makes the .deb, and `cpack -G RPM` the RPM.
get_property(supported GLOBAL PROPERTY KERNCACHE_SYSTEMD)
if(NOT supported)
  return()
endif()

# Only a package writes outside the prefix.
install(FILES ${PROJECT_SOURCE_DIR}/conf/kerncached.conf DESTINATION /etc/kerncache
        COMPONENT configuration EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(KERNCACHE_MAINTAINER "kerncache <kerncache@example.org>" CACHE STRING
    "Who answers for the packages that are made here")
set(CPACK_PACKAGE_CONTACT ${KERNCACHE_MAINTAINER})
set(CPACK_PACKAGE_VENDOR kerncache)
set(CPACK_PACKAGE_DESCRIPTION
    "A daemon that builds C, C++, CUDA and Triton modules once, and shares them
safely between the users and containers of a node. With its client and library.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_COMPONENTS_ALL Unspecified configuration)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/finish_tree.cmake)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, ca-certificates, gcc | c-compiler")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm shlibs triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)

set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RPM_PACKAGE_LICENSE Apache-2.0)
if(KERNCACHE_BUNDLED_LICENSES)
  string(APPEND CPACK_RPM_PACKAGE_LICENSE " AND BSD-2-Clause AND BSD-3-Clause AND ISC AND MIT"
         " AND LGPL-2.1-only AND LGPL-2.1-or-later AND curl")
endif()
set(CPACK_RPM_PACKAGE_GROUP Development/Tools)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_PACKAGE_REQUIRES_POST systemd)
set(CPACK_RPM_PACKAGE_SUGGESTS "bubblewrap, gcc")
set(CPACK_RPM_USER_FILELIST "%config(noreplace) /etc/kerncache/kerncached.conf")
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${CMAKE_CURRENT_SOURCE_DIR}/rpm/post)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${CMAKE_CURRENT_SOURCE_DIR}/rpm/preun)
set(CPACK_RPM_POST_UNINSTALL_SCRIPT_FILE ${CMAKE_CURRENT_SOURCE_DIR}/rpm/postun)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
set(CPACK_RPM_SPEC_INSTALL_POST /bin/true) # CPack has stripped the programs, for any architecture
# Other packages own these folders, and rpm refuses a second owner whose mode differs.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION lib/systemd lib/systemd/system lib/systemd/user
    lib/sysusers.d libexec ${CMAKE_INSTALL_LIBDIR}/cmake ${CMAKE_INSTALL_LIBDIR}/pkgconfig
    share/man share/man/man1 share/man/man5 share/man/man8 share/bash-completion
    share/bash-completion/completions share/zsh share/zsh/site-functions share/fish
    share/fish/vendor_completions.d)
list(TRANSFORM CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION PREPEND /usr/)
include(CPack)
