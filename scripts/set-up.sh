# Sourced by the other scripts: goes to the project's root, and installs what is missing.

cd "$(dirname "$0")/.."
PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"

say() {
    echo "cupping: $*" >&2
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        say "cannot become root; run this as root, then try again: $*"
        exit 2
    fi
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "please install the equivalent of these Debian packages: $*"
        exit 2
    fi
    say "installing $*"
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# Installs those of these packages that are missing.
need_packages() {
    missing=$(for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q ' installed' || echo "$package"
    done)
    [ -z "$missing" ] || install_packages $missing
}

is_jdk_17() {
    [ -x "$1/bin/javac" ] && grep -qs '^JAVA_VERSION="17[."]' "$1/release"
}

# Sets JAVA_HOME to a JDK 17: the user's own if it is one, else any that the system has.
find_jdk() {
    on_path=$(readlink -f "$(command -v java || echo /)")
    for home in "${JAVA_HOME:-}" "${on_path%/bin/java}" /usr/lib/jvm/*; do
        if is_jdk_17 "$home"; then
            [ "${JAVA_HOME:-$home}" = "$home" ] || say "JAVA_HOME is not a JDK 17; using $home"
            export JAVA_HOME="$home" PATH="$home/bin:$PATH"
            return 0
        fi
    done
    return 1
}

if ! command -v cargo >/dev/null; then
    say "Rust is missing; get it from https://rustup.rs"
    exit 2
fi

if ! command -v cc >/dev/null || [ ! -e "$(cc -print-file-name=crt1.o)" ]; then
    install_packages gcc libc6-dev
fi

if ! find_jdk; then
    # Slim images lack this folder, and the JDK's package fails without it.
    [ -d /usr/share/man/man1 ] || as_root mkdir -p /usr/share/man/man1
    install_packages openjdk-17-jdk-headless
    find_jdk
fi
