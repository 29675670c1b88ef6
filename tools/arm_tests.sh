#!/usr/bin/env bash
# Builds the library and its C++ tests for aarch64, and runs them under qemu-user. Run by `./dev test --full`, on Debian 12.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly BUILD=$PWD/build/arm
readonly ROOT=$BUILD/root
readonly PACKAGES=(libstdc++-12-dev libhwy-dev libfmt-dev libcli11-dev libboost-context-dev libxxhash-dev libxtensor-dev
    libyaml-cpp-dev nlohmann-json3-dev libflatbuffers-dev libsqlite3-dev libgtest-dev libgmock-dev librapidcheck-dev)

# Unpacks Arm's packages into a folder of their own, and leaves this system's alone.
if [[ $(cat "$ROOT.txt" 2>/dev/null) != "${PACKAGES[*]}" ]]; then
    mkdir -p "$BUILD"/apt/{lists,archives}/partial "$ROOT"
    touch "$BUILD/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o "Dir::State=$BUILD/apt"
        -o "Dir::State::status=$BUILD/apt/status" -o "Dir::Cache=$BUILD/apt" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends "${PACKAGES[@]}"
    for package in "$BUILD"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$ROOT"
    done
    echo "${PACKAGES[*]}" >"$ROOT.txt"
fi

# Debian 12's own qemu keeps a record for each page of address space, and a device reserves 300 GB of that.
if [[ ! -x $BUILD/qemu/usr/bin/qemu-aarch64 ]]; then
    mkdir -p "$BUILD/qemu/lists/partial"
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sort -u | head -1)
    echo "deb $mirror bookworm-backports main" >"$BUILD/qemu/sources.list"
    apt=(apt-get -qq -o "Dir::State=$BUILD/qemu" -o "Dir::Cache=$BUILD/qemu" -o "Dir::Etc::SourceList=$BUILD/qemu/sources.list"
        -o Dir::Etc::SourceParts=- -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    (cd "$BUILD/qemu" && "${apt[@]}" download qemu-user/bookworm-backports && dpkg-deb --extract qemu-user_*.deb .)
fi

cmake -S . -B "$BUILD" -G Ninja --log-level=ERROR -DTILEWORK_TESTS=ON -DCMAKE_SYSTEM_NAME=Linux \
    -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_SYSROOT="$ROOT" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{PACKAGE,LIBRARY,INCLUDE}=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON >/dev/null
cmake --build "$BUILD" --target tilework_tests | grep -v '^\[' || ((PIPESTATUS[0] == 0))

# Kernels are compiled for Arm by this machine's own clang, which needs this machine's plug-in.
cp build/dev/lib/tilework_pass.so "$BUILD/lib/"
mkdir -p "$BUILD/llvm"
clang=$(readlink -f "$(command -v clang++-19)")
printf '#!/bin/sh\nexec %q --driver-mode=g++ --target=aarch64-linux-gnu "$@"\n' "$clang" >"$BUILD/llvm/clang++-19.new"
chmod +x "$BUILD/llvm/clang++-19.new"
cmp -s "$BUILD"/llvm/clang++-19{.new,} || cp "$BUILD"/llvm/clang++-19{.new,}
ln -sf "$(dirname "$clang")/ld.lld" "$BUILD/llvm/"

PATH=$BUILD/llvm:$PATH "$BUILD/qemu/usr/bin/qemu-aarch64" -cpu cortex-a76 -L "$ROOT" \
    -E "LD_LIBRARY_PATH=$ROOT/lib/aarch64-linux-gnu:$ROOT/usr/lib/aarch64-linux-gnu" \
    "$BUILD/bin/tilework_tests" --gtest_brief=1 "$@"
