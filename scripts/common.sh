# shellcheck shell=bash
# What the scripts share: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root" || exit
tools=${KERNCACHE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kerncache-dev}

build_packages=(gcc g++ libc6-dev cmake ninja-build pkg-config protobuf-c-compiler
    libprotobuf-c-dev libuv1-dev libsqlite3-dev libsodium-dev libseccomp-dev libinih-dev
    libjansson-dev uthash-dev libdlpack-dev libarchive-dev libhiredis-dev libcurl4-openssl-dev
    libsystemd-dev libacl1-dev)

step() {
    printf '\n== %s\n' "$*"
}

# Installs those of the Debian packages named that are missing.
need_packages() {
    local missing=() package as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    step "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
    need_packages "${build_packages[@]}" "$@"
}

# need_venv NAME REQUIREMENT...: makes $tools/NAME. It is brought up to date once a week.
need_venv() {
    local venv=$tools/$1
    shift
    if [[ $(cat "$venv/requirements" 2>/dev/null) == "$*" &&
        -n $(find "$venv/requirements" -mtime -7) ]]; then
        return
    fi
    step "Installing $* in $venv"
    /usr/bin/python3 -m venv "$venv"
    "$venv/bin/pip" install -q --no-compile --upgrade "$@"
    echo "$*" >"$venv/requirements"
}

need_test_tools() {
    need_build_packages libcriterion-dev clang libclang-rt-dev llvm python3-dev python3-venv make \
        git bubblewrap acl systemd redis-server nginx-light openssl zstd ccache patchelf file \
        dpkg-dev man-db groff zsh fish perl procps curl
    need_venv test triton numpy pytest pytest-xdist hypothesis ruff==0.17.8 mypy==2.5.0
}

# configure FOLDER OPTION...
configure() {
    cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
}

# compile FOLDER [TARGET]...: prints only what goes wrong.
compile() {
    local log
    log=$(ninja -C "$@" -j "$(nproc)") || {
        grep -v '^\[' <<<"$log"
        return 1
    }
}

build_plain() {
    configure build -DKERNCACHE_TESTS=ON -DKERNCACHE_WERROR=ON
    compile build
}

# build_sanitized FOLDER SANITIZERS [TARGET]...
build_sanitized() {
    local compiler=gcc
    [[ $2 != *fuzzer* ]] || compiler=clang
    CC=$compiler configure "$1" -DKERNCACHE_TESTS=ON -DKERNCACHE_WERROR=ON \
        "-DKERNCACHE_SANITIZE=$2" "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -g1"
    compile "$1" "${@:3}"
}

need_torch() {
    need_venv torch torch numpy ninja setuptools pytest hypothesis flashinfer-python
    build_plain
}
