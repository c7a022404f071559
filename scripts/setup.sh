#!/usr/bin/env bash
# Usage: setup.sh TOOLS GROUP...
# Installs what the named groups need and this Debian or Ubuntu machine lacks, and says so. Whatever does not
# come from apt goes into the folder TOOLS, whose bin/ the Makefile puts first on PATH.
set -euo pipefail

declare -A packages=(
  [compiler]="g++ make cmake ninja-build ca-certificates libhwy-dev"
  [cli]="libcli11-dev libfast-float-dev libfmt-dev nlohmann-json3-dev"
  [tests]="libgtest-dev libgmock-dev libmpfr-dev gfortran"
  [mpi]="libopenmpi-dev openmpi-bin"
  [python]="python3 python3-venv"
  [frameworks]="python3 python3-venv python3-dev"
  [wheel]="python3 python3-venv python3-dev"
  [arm]="g++-aarch64-linux-gnu qemu-user"
  [lint]="git python3-dev clang-format-22 clang-tidy-22 shellcheck"
  [web]="python3 python3-venv libvulkan1 mesa-vulkan-drivers"
  [browser]="fonts-dejavu-core"
  [rust]="gcc"
  [rust-nvptx]=""
  [hip]="hipcc"
  [fuzz]="clang-22 libclang-rt-22-dev"
  [ci]="ccache"
  [oldest-nvcc]=""
  [oldest-frameworks]=""
  [cuobjdump]="binutils"
)
readonly least_cmake=3.25 least_gcc=12 least_cuda=12.0 ruff=0.14.0 mypy=1.18.2 nanobind=3.1.0
readonly biome=2.4.10 typescript=5.9.3 cuobjdump=13.5.76 least_torch=2.7 least_jax=0.8.0

say() { echo "setup: $*" >&2; }
die() { say "$*" && exit 1; }
at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || die "there is no sudo here; as root, run: $*"
    sudo "$@"
  fi
}

apt_install() {
  if ! command -v apt-get >/dev/null; then
    say "this is not Debian or Ubuntu; going on as if it has the equivalents of: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]} with apt"
  as_root apt-get -qq update || say "apt could not update all of its lists; trying those that it has"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" ||
    die "apt could not install ${missing[*]}; docs/building.md lists what is needed"
}

# Usage: can_fetch NAME
can_fetch() {
  command -v micromamba >/dev/null && return
  say "going on without $1, since there is no micromamba to fetch it"
  return 1
}

make_venv() {
  [[ ! -x $tools/bin/pip ]] || return 0
  apt_install python3 python3-venv
  python3 -m venv "$tools"
}

pip_install() {
  say "installing $* with pip, into $tools"
  make_venv
  "$tools/bin/pip" install --quiet --disable-pip-version-check "$@"
}

require_cmake() {
  local version
  version=$(cmake --version | awk 'NR == 1 {print $3}')
  at_least "$version" $least_cmake && return
  say "CMake $version is older than $least_cmake"
  pip_install "cmake>=$least_cmake,<4"
}

# Links named gcc and g++ reach nvcc as well as CMake. A compiler chosen through CXX is left alone.
require_gcc() {
  [[ -z ${CXX:-} ]] || return 0
  local version name
  version=$(g++ -dumpversion)
  at_least "$version" $least_gcc && return
  say "g++ $version is older than $least_gcc; using g++-$least_gcc, or set CXX to a newer compiler"
  apt_install g++-$least_gcc
  mkdir -p "$tools/bin"
  for name in cc gcc; do ln -sf "$(command -v gcc-$least_gcc)" "$tools/bin/$name"; done
  for name in c++ g++; do ln -sf "$(command -v g++-$least_gcc)" "$tools/bin/$name"; done
}

require_python_linters() {
  [[ $(ruff --version 2>&1) == "ruff $ruff" && $(mypy --version 2>&1) == "mypy $mypy "* ]] ||
    pip_install "ruff==$ruff" "mypy==$mypy"
  # clang-tidy needs its headers.
  "$tools/bin/python" -c "import nanobind" 2>/dev/null || pip_install "nanobind==$nanobind"
}

# A Python of its own for the package's tests. PyTorch does not come from PyPI, where it brings gigabytes of CUDA.
require_frameworks() {
  local home=$tools/frameworks requirements
  requirements=$(dirname "$0")/../python/tests/requirements.txt
  ! cmp --quiet "$requirements" "$home/requirements.txt" || return 0
  say "installing the CPU builds of PyTorch and JAX, and the Python tests' other needs, into $home"
  rm -rf "$home"
  local pip=("$home/bin/python" -m pip install --quiet --disable-pip-version-check)
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$home" --channel conda-forge python=3.12 pip "pytorch=*=cpu_generic*"
  else
    python3 -m venv "$home"
    "${pip[@]}" --index-url https://download.pytorch.org/whl/cpu torch
  fi
  "${pip[@]}" --requirement "$requirements"
  cp "$requirements" "$home"
}

# The same version of Python, so that one build of the extension serves both.
require_oldest_frameworks() {
  local home=$tools/oldest-frameworks
  [[ ! -x $home/bin/pytest ]] || return 0
  can_fetch "PyTorch $least_torch" || return 0
  say "installing PyTorch $least_torch and JAX $least_jax, into $home"
  rm -rf "$home"
  micromamba create --yes --quiet --prefix "$home" --channel conda-forge \
    python=3.12 pip "pytorch=$least_torch.*=cpu_generic*"
  "$home/bin/python" -m pip install --quiet --disable-pip-version-check \
    "jax==$least_jax" "jaxlib==$least_jax" expecttest hypothesis pytest pytest-xdist
}

# A Python of its own for the WebGPU tests and benchmark, which get their plans through Node.js.
require_web() {
  local home=$tools/web requirements
  requirements=$(dirname "$0")/../web/tests/requirements.txt
  command -v node >/dev/null || apt_install nodejs
  ! cmp --quiet "$requirements" "$home/requirements.txt" || return 0
  say "installing Playwright, wgpu and pytest with pip, into $home"
  python3 -m venv --clear "$home"
  "$home/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
  cp "$requirements" "$home"
}

# Debian's packages of a recent Rust end in -web.
require_rust() {
  ! { cargo clippy --version && cargo fmt --version; } &>/dev/null || return 0
  ! command -v cargo >/dev/null || die "cargo lacks clippy or rustfmt; run: rustup component add clippy rustfmt"
  apt_install cargo-web rust-web-clippy rustfmt-web
}

# For the ladder's rung in Rust, where there are nvcc and rustc already. Unless that rustc has the GPU's target, this
# compiles the target's `core` once, and leaves a rustc-nvptx that uses it. PTX is not linked, so metadata is enough.
require_rust_nvptx() {
  local target=nvptx64-nvidia-cuda version
  command -v nvcc >/dev/null && version=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) || return 0
  [[ ! -d $(rustc --print target-libdir --target $target) ]] || return 0
  local home=$tools/rust-nvptx-$version wrapper=$tools/bin/rustc-nvptx
  ! grep --quiet --no-messages --fixed-strings "$home" "$wrapper" || return 0
  rm -rf "$tools"/rust-nvptx-* "$wrapper"
  can_fetch "the ladder's rung in Rust" || return 0
  say "installing rust-src $version with micromamba and compiling it for GPUs, into $home"
  local compile=(env RUSTC_BOOTSTRAP=1 rustc --target "$target" --edition 2024 --crate-type rlib --emit metadata -O
    -Z always-encode-mir --cap-lints allow --sysroot "$home" --out-dir "$home/lib/rustlib/$target/lib")
  if micromamba create --yes --quiet --no-deps --prefix "$home" --channel conda-forge "rust-src=$version" &&
    "${compile[@]}" --crate-name core "$home/lib/rustlib/src/rust/library/core/src/lib.rs" &&
    "${compile[@]}" --crate-name compiler_builtins - <<<'#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]'
  then
    mkdir -p "$tools/bin"
    printf '#!/bin/sh\nexec rustc --sysroot "%s" "$@"\n' "$home" >"$wrapper"
    chmod +x "$wrapper"
  else
    say "going on without the ladder's rung in Rust; with rustup, run: rustup target add $target"
  fi
}

require_web_linters() {
  [[ $(biome --version 2>&1) != *" $biome" || $(tsc --version 2>&1) != *" $typescript" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    say "checking web/ needs biome $biome and tsc $typescript. Install micromamba, which then fetches them, or run:"
    say "  npm install --global @biomejs/biome@$biome typescript@$typescript"
    return
  fi
  local home=$tools/web-linters
  say "installing biome and TypeScript with micromamba, into $home"
  rm -rf "$home"
  micromamba create --yes --quiet --prefix "$home" --channel conda-forge "biome=$biome" "typescript=$typescript"
  mkdir -p "$tools/bin"
  ln -sf "$home/bin/biome" "$tools/bin/biome"
  printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$home"/{bin/node,lib/node_modules/typescript/bin/tsc} >"$tools/bin/tsc"
  chmod +x "$tools/bin/tsc"
}

# A wheel of the stable ABI is built by the oldest Python that it serves, or by a newer one.
require_wheel_tools() {
  local home=$tools/wheel
  [[ ! -x $home/bin/auditwheel ]] || return 0
  say "installing auditwheel into $home"
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$home" --channel conda-forge python=3.12 pip
  else
    at_least "$(python3 --version | cut -d ' ' -f 2)" 3.12 || die "a wheel needs python3 3.12 or newer, or micromamba"
    python3 -m venv "$home"
  fi
  "$home/bin/python" -m pip install --quiet --disable-pip-version-check auditwheel patchelf
}

# Unpacks Highway for 64-bit Arm, without telling the system of another architecture. Where the system's mirror
# has no such packages, CMake fetches Highway's source instead.
require_arm_highway() {
  local home=$tools/arm64 archive
  [[ ! -d $home/usr ]] || return 0
  say "unpacking Highway for arm64 into $home"
  mkdir -p "$home/lists/partial"
  local apt=(apt-get -qq -oAPT::Architecture{,s}"=arm64" -oDir::{State::Lists,Cache}"=$home/lists" -o Debug::NoLocking=1)
  (cd "$home" && "${apt[@]}" update && "${apt[@]}" download libhwy-dev libhwy1) || return 0
  for archive in "$home"/*.deb; do dpkg-deb --extract "$archive" "$home"; done
}

# The compiler and the runtime alone. It uses the system's g++.
require_oldest_nvcc() {
  local home=$tools/oldest-nvcc
  [[ ! -x $home/bin/nvcc ]] || return 0
  can_fetch "nvcc $least_cuda" || return 0
  say "installing nvcc $least_cuda with micromamba, into $home"
  micromamba create --yes --quiet --prefix "$home" --channel conda-forge \
    "cuda-version=$least_cuda" cuda-nvcc-impl cuda-cudart-static
}

# A toolkit that was installed for compiling alone lacks it.
require_cuobjdump() {
  ! command -v cuobjdump >/dev/null || return 0
  pip_install --no-deps "nvidia-cuda-cuobjdump==$cuobjdump"
  ln -sf "$tools"/lib/python3*/site-packages/nvidia/cu13/bin/cuobjdump "$tools/bin/cuobjdump"
}

tools=$1
shift
PATH=$tools/bin:$PATH

wanted=()
for group; do read -ra wanted <<<"${wanted[*]} ${packages[$group]}"; done
apt_install "${wanted[@]}"

for group; do
  case $group in
    compiler) require_cmake; require_gcc ;;
    python) make_venv ;;
    frameworks) require_frameworks ;;
    oldest-frameworks) require_oldest_frameworks ;;
    lint) require_python_linters; require_web_linters ;;
    wheel) require_wheel_tools ;;
    arm) require_arm_highway ;;
    cuobjdump) require_cuobjdump ;;
    oldest-nvcc) require_oldest_nvcc ;;
    rust) require_rust ;;
    rust-nvptx) require_rust_nvptx ;;
    web) require_web ;;
    browser) command -v "${CHROMIUM:-chromium}" >/dev/null || apt_install chromium ;;
  esac
done
