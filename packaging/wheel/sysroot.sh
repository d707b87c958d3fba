# shellcheck shell=bash disable=SC2154
# What the wheel is built against: glibc 2.28, and Debian's static libraries. An archive names no
# symbol versions, so it binds to the older glibc, and the link fails if it needs something newer.
# Needs scripts/common.sh and scripts/debian.sh.

# Each library's name in pkg-config, its Debian package, and what a program links for it.
bundled_libraries='
hiredis        libhiredis-dev     -lhiredis
jansson        libjansson-dev     -ljansson
libacl         libacl1-dev        -lacl
libarchive     libarchive-dev     -larchive -lzstd -lpthread
libprotobuf-c  libprotobuf-c-dev  -lprotobuf-c
libseccomp     libseccomp-dev     -lseccomp
libsodium      libsodium-dev      -lsodium -lpthread
libuv          libuv1-dev         -luv_a -lpthread -ldl
libzstd        libzstd-dev        -lzstd -lpthread
openssl        libssl-dev         -lssl -lcrypto -lpthread -ldl
sqlite3        libsqlite3-dev     -lsqlite3 -lm -lpthread -ldl'
bundled_headers=(libdlpack-dev uthash-dev)

debian_architecture() {
    case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *)
        echo "kerncache runs on x86_64 and aarch64, not on '$1'" >&2
        return 2
        ;;
    esac
}

# describe_library NAME VERSION FLAGS
describe_library() {
    # shellcheck disable=SC2016
    printf 'Name: %s\nDescription: %s\nVersion: %s\nLibs: -L${pcfiledir}/../usr/lib64 %s\n' \
        "$1" "$1" "$2" "$3" >"$sysroot/pkgconfig/$1.pc"
}

# add_licence SOURCE VERSION COPYRIGHT_FILE: with the full texts to which Debian's file refers.
add_licence() {
    local text
    cp "$3" "$sysroot/licenses/$1.txt"
    echo "$1 $2" >>"$sysroot/licenses/debian-sources.txt"
    for text in /usr/share/common-licenses/*; do
        if grep -qwF "$text" "$3"; then
            cp "$text" "$sysroot/licenses/"
        fi
    done
}

# add_glibc MACHINE WORK
add_glibc() {
    "$tools/wheel/bin/python" packaging/wheel/fetch_glibc.py "$1" "$2/glibc"
    mv "$2"/glibc/prefix/*/sysroot "$sysroot"
    rm -r "$sysroot/usr/lib64/locale" # 200 MB
}

# add_debian_libraries MACHINE WORK
add_debian_libraries() {
    local packages name package flags usr=$2/debian/usr triplet=$1-linux-gnu
    mapfile -t packages < <(awk 'NF { print $2 }' <<<"$bundled_libraries")
    packages+=("${bundled_headers[@]}")
    debian_download linux-libc-dev libsystemd-dev libsystemd0 "${packages[@]}"
    debian_unpack "$2/debian"
    cp -R "$usr"/include/* "$usr/include/$triplet"/* "$sysroot/usr/include/"
    cp "$usr/lib/$triplet"/*.a "$sysroot/usr/lib64/"
    while read -r name package flags; do
        [[ -n $name ]] || continue
        describe_library "$name" \
            "$(sed -n 's/^Version: *//p' "$usr/lib/$triplet/pkgconfig/$name.pc")" "$flags"
    done <<<"$bundled_libraries"
    for package in "${packages[@]}"; do
        # shellcheck disable=SC2016,SC2046
        add_licence $(dpkg-deb --show --showformat '${source:Package} ${source:Version}' \
            "$2/apt/archives/${package}_"*.deb) "$usr/share/doc/$package/copyright"
    done
}

# add_systemd MACHINE WORK: for the RPM, which uses its host's libsystemd. What Debian's copy needs
# in turn is of no account.
add_systemd() {
    cp "$2/debian/usr/lib/$1-linux-gnu/libsystemd.so.0" "$sysroot/usr/lib64/libsystemd.so"
    describe_library libsystemd 239 '-lsystemd -Wl,--allow-shlib-undefined'
}

# add_curl WORK. Debian's own build would bring in Kerberos, LDAP and SSH. This one knows of no CA
# file, since each distribution has its own, and ignores the host's openssl.cnf, which may be that
# of another OpenSSL. With a toolchain file, curl does not test poll(), and would use select().
add_curl() {
    local version
    debian_source curl "$1/curl"
    cmake -S "$1/curl" -B "$1/curl-build" -G Ninja --log-level=ERROR -Wno-dev \
        --toolchain "$sysroot/toolchain.cmake" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF -DBUILD_CURL_EXE=OFF \
        -DBUILD_TESTING=OFF -DPICKY_COMPILER=OFF -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON \
        -DCURL_ZLIB=OFF -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF \
        -DCURL_DISABLE_{ALTSVC,COOKIES,DOH,HSTS,NTLM,OPENSSL_AUTO_LOAD_CONFIG}=ON \
        -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none -DHAVE_POLL_FINE=1 >/dev/null
    compile "$1/curl-build"
    cp "$1/curl-build/lib/libcurl.a" "$sysroot/usr/lib64/"
    cp -R "$1/curl/include/curl" "$sysroot/usr/include/"
    version=$(dpkg-parsechangelog --file "$1/curl/debian/changelog" --show-field Version)
    describe_library libcurl "${version%%-*}" '-lcurl -lssl -lcrypto -lpthread -ldl'
    add_licence curl "$version" "$1/curl/debian/copyright"
}

# need_sysroot MACHINE: sets $sysroot. It is made anew once a week, for Debian's security fixes.
need_sysroot() {
    local architecture stamp
    architecture=$(debian_architecture "$1")
    need_packages gcc cmake ninja-build pkg-config protobuf-c-compiler python3-venv dpkg-dev \
        ca-certificates
    [[ $1 == "$(uname -m)" ]] || need_packages "gcc-${1//_/-}-linux-gnu"
    need_venv wheel auditwheel build patchelf 'py-rattler==0.30.*' scikit-build-core
    sysroot=$tools/sysroot-$1-$(cat packaging/wheel/{*.sh,*.py,*.cmake} | cksum | cut -d ' ' -f 1)
    stamp=$sysroot/complete
    (
        flock 9
        [[ -z $(find "$stamp" -mtime -7 2>/dev/null) ]] || exit 0
        step "Making $sysroot"
        rm -rf "$tools/sysroot-$1"-*
        scratch=$(mktemp -d -p "$tools")
        trap 'rm -rf "$scratch"' EXIT
        add_glibc "$1" "$scratch"
        mkdir "$sysroot"/{pkgconfig,licenses}
        echo "$1" >"$sysroot/machine"
        cp packaging/wheel/toolchain.cmake "$sysroot/"
        debian_open "$scratch/apt" "$architecture"
        add_debian_libraries "$1" "$scratch"
        add_systemd "$1" "$scratch"
        add_curl "$scratch"
        touch "$stamp"
    ) 9>"$tools/sysroot-$1.lock"
}
