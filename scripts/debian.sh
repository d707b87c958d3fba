# shellcheck shell=bash
# Debian's packages for any architecture, unpacked into a folder instead of installed. They come from
# this machine's mirrors, through lists of our own, so apt's set-up stays as it is.

# debian_open FOLDER ARCHITECTURE: fetches the lists into FOLDER, for the functions below.
debian_open() {
    local release suite
    debian_state=$1
    mkdir -p "$1"/{lists/partial,archives/partial,empty}
    touch "$1/status"
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    for suite in "$release" "$release-updates" "$release-security"; do
        # shellcheck disable=SC2016
        apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) main' \
            "Release: $suite" 'Component: main'
    done | sort -u | sed 's/.*/deb &\ndeb-src &/' >"$1/sources.list"
    debian_options=(-qq -o "APT::Architecture=$2" -o "APT::Architectures=$2"
        -o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/empty"
        -o "Dir::State::Lists=$1/lists" -o "Dir::State::status=$1/status" -o "Dir::Cache=$1"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
    apt-get "${debian_options[@]}" --error-on=any update
}

# debian_download PACKAGE...: into $debian_state/archives.
debian_download() {
    (cd "$debian_state/archives" && apt-get "${debian_options[@]}" download "$@")
}

debian_download_with_dependencies() {
    apt-get "${debian_options[@]}" install --download-only --no-install-recommends --yes "$@"
}

# debian_unpack FOLDER: all that has been downloaded.
debian_unpack() {
    local package
    mkdir -p "$1"
    for package in "$debian_state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink -C "$1"
    done
}

# debian_source PACKAGE FOLDER: its source, with Debian's security fixes applied.
debian_source() {
    (cd "$debian_state" && apt-get "${debian_options[@]}" source --download-only "$1")
    dpkg-source -q --no-check --extract "$debian_state/$1"_*.dsc "$2"
}
