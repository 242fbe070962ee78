#!/usr/bin/env bash
# What the package's tests share. Each works in a folder of its own, which goes at the end.
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
if command -v ninja >/dev/null; then export CMAKE_GENERATOR=Ninja; fi

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

# Usage: expect PATTERN COMMAND...
expect() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2} exited with $?: $output"
  grep -qE -- "$1" <<<"$output" || fail "${*:2} did not print '$1', but: $output"
}

# Usage: build_project NAME CMAKE_OPTION...
# Builds in ./NAME. Enabling CUDA would fail.
build_project() {
  CUDACXX=/bin/false cmake -S "$here/$1" -B "$1" --log-level=WARNING "${@:2}"
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

check_consumer() {
  expect 'inverse 0.3125 -0.125 0.25' cpp/consumer
  expect 'not positive definite at 2' cpp/consumer
  expect 'not square' cpp/consumer
}
