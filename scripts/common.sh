# shellcheck shell=bash
# What the scripts share: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root" || exit
tools=${KERNCACHE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kerncache-dev}

build_packages=(gcc g++ libc6-dev cmake ninja-build pkg-config protobuf-c-compiler
    libprotobuf-c-dev libuv1-dev libsqlite3-dev libsodium-dev libseccomp-dev
    libjansson-dev uthash-dev libdlpack-dev libarchive-dev libhiredis-dev libcurl4-openssl-dev
    libsystemd-dev libacl1-dev)

step() {
    printf '\n== %s\n' "$*"
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    as_root apt-get update -qq
}

# Installs those of the Debian packages named that are missing.
need_packages() {
    local missing=() package
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    step "Installing ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_unpacked PACKAGE: its files in $tools/PACKAGE, for one that would change the machine's set-up.
need_unpacked() {
    [[ ! -d $tools/$1 ]] || return 0
    local work
    mkdir -p "$tools"
    work=$(mktemp -d -p "$tools")
    update_package_lists
    (cd "$work" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1")
    dpkg -x "$work"/*.deb "$work/files"
    mv "$work/files" "$tools/$1"
    rm -r "$work"
}

need_build_packages() {
    need_packages "${build_packages[@]}" "$@"
}

# uv installs PyTorch's gigabytes several times faster than pip.
need_uv() {
    [[ ! -x $tools/uv/bin/uv ]] || return 0
    /usr/bin/python3 -m venv "$tools/uv"
    "$tools/uv/bin/pip" install -q --disable-pip-version-check uv
}

# need_venv NAME REQUIREMENT...: installs them in $tools/NAME, and brings them up to date once a
# week. A second caller for the same NAME waits for the first.
need_venv() {
    local venv=$tools/$1 stamp
    shift
    stamp=$venv/installed-$(cksum <<<"$*" | cut -d ' ' -f 1)
    need_uv
    (
        flock 9
        [[ -z $(find "$stamp" -mtime -7 2>/dev/null) ]] || exit 0
        step "Installing $* in $venv"
        [[ -x $venv/bin/python ]] || /usr/bin/python3 -m venv --without-pip "$venv"
        # uv unpacks into $TMPDIR, and on the same filesystem it links the files instead of copying.
        TMPDIR=$tools "$tools/uv/bin/uv" pip install -q --no-cache --python "$venv" --upgrade "$@"
        touch "$stamp"
    ) 9>"$venv.lock"
}

need_test_tools() {
    # The releases that tests/compat builds need inih.
    need_build_packages libopenmpi-dev libmpich-dev libinih-dev \
        libcriterion-dev clang libclang-rt-dev llvm python3-dev python3-venv make \
        git bubblewrap acl systemd redis-server nginx-light openssl zstd ccache patchelf file \
        dpkg-dev man-db groff zsh fish perl procps curl ca-certificates musl-tools lld hipcc \
        libamdhip64-dev rocm-device-libs
    [[ $(uname -m) != x86_64 ]] || need_packages gcc-multilib
    need_unpacked libnss-sss
    need_venv test triton numpy pytest pytest-xdist hypothesis 'moto[s3]' flask flask-cors pyyaml \
        ruff==0.17.8 mypy==2.5.0
}

need_lint_tools() {
    need_test_tools
    need_packages clang-format clang-tidy shellcheck
}

# need_torch [REQUIREMENT]...: makes $tools/torch. PyPI's PyTorch runs on the CPU, but cannot be
# imported without the CUDA libraries that it depends on. Python 3.11 cannot import Helion 1.6.
need_torch() {
    need_venv torch torch numpy ninja setuptools pytest pytest-xdist hypothesis \
        apache-tvm-ffi tilelang transformers 'helion<1.6' flash-attn-4 botocore "$@"
}

need_oldest_torch() {
    need_venv torch-2.11 torch==2.11.0 numpy ninja setuptools pytest pytest-xdist hypothesis \
        transformers
}

# A small pretrained encoder from Hugging Face, in $tools/model. It needs $tools/torch.
need_model() {
    [[ ! -e $tools/model/model.safetensors ]] || return 0
    "$tools/torch/bin/python" -c 'import sys, huggingface_hub as hub
for name in "config.json", "model.safetensors":
    hub.hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name, local_dir=sys.argv[1])' \
        "$tools/model"
}

need_jits() {
    need_venv jits jax numpy pytest pytest-xdist hypothesis
}

need_nvrtc() {
    need_venv nvrtc cupy-cuda13x cuda-core cuda-bindings numba-cuda cuda-tile \
        'cuda-toolkit[nvrtc,cudart,cccl,nvjitlink,nvvm,tileiras]' numpy pytest pytest-xdist hypothesis
}

# write_driver_stub TOOLKIT: a libcuda.so to link against, which NVIDIA does not publish on PyPI.
# As in the toolkit's own stub, each function returns CUDA_ERROR_STUB_LIBRARY.
write_driver_stub() {
    mkdir -p "$1/lib/stubs"
    gcc -E -P "$1/include/cuda.h" | grep -oP 'CUresult\s+\Kcu\w+(?=\s*\()' | sort -u |
        sed 's/.*/int &(void) { return 34; }/' |
        gcc -shared -fPIC -Wl,-soname,libcuda.so.1 -x c - -o "$1/lib/stubs/libcuda.so"
}

# Puts an nvcc in PATH: the one that is there, that of $CUDA_HOME, or else NVIDIA's from PyPI.
need_nvcc() {
    ! command -v nvcc >/dev/null || return 0
    export CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}
    if [[ ! -x $CUDA_HOME/bin/nvcc ]]; then
        # cuda-toolkit keeps the parts at one version: ptxas refuses the PTX of a newer cicc.
        need_venv nvcc 'cuda-toolkit[nvcc,cudart,cccl]==13.0.*'
        CUDA_HOME=$(echo "$tools"/nvcc/lib/python3*/site-packages/nvidia/cu13)
        # A wheel holds no links, and nvcc looks for these two.
        ln -sfn lib "$CUDA_HOME/lib64"
        ln -sf libcudart.so.13 "$CUDA_HOME/lib/libcudart.so"
        [[ -e $CUDA_HOME/lib/stubs/libcuda.so ]] || write_driver_stub "$CUDA_HOME"
    fi
    PATH=$CUDA_HOME/bin:$PATH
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
