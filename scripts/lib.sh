# shellcheck shell=bash
# What the scripts in this folder share. Source it; it sets `root` to the project's folder.

# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() {
  echo "${0##*/}: $*" >&2
}

fail() {
  say "$@"
  exit 2
}

has() {
  command -v "$1" >/dev/null
}

download() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --output "$2" "${1// /%20}"
}

sha256() {
  if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -c1-64
}

# verify_checksum FILE SUM_FILE, where SUM_FILE starts with the SHA-256 in hexadecimal.
verify_checksum() {
  local expected actual
  expected=$(cut -c1-64 "$2")
  actual=$(sha256 "$1")
  [[ $actual == "$expected" ]] || fail "${1##*/} has SHA-256 $actual, but $expected was published"
}

# The tag of the release that this checkout's version names.
release_tag() {
  sed -n 's/^version = "\(.*\)".*/v\1/p' "$root/Cargo.toml" | head -n 1
}

# This machine as release archives name it, such as linux-amd64.
platform() {
  uname -sm | tr 'A-Z ' 'a-z-' | sed -E 's/^(mingw|msys|cygwin).*-/windows-/; s/x86_64/amd64/; s/aarch64/arm64/'
}

# binary_name PLATFORM
binary_name() {
  if [[ $1 == windows-* ]]; then echo helm-rbac.exe; else echo helm-rbac; fi
}

# archive_name PLATFORM
archive_name() {
  echo "helm-rbac-$(release_tag)-$1.tar.gz"
}

# The binary that HELM_RBAC_BIN names, or else a release build.
binary_to_measure() {
  [[ -n ${HELM_RBAC_BIN:-} ]] || cargo build --release --locked --quiet --manifest-path "$root/Cargo.toml" || return
  echo "${HELM_RBAC_BIN:-${CARGO_TARGET_DIR:-$root/target}/release/helm-rbac}"
}

# link_bench_programs FOLDER: puts helm, helm-rbac, hyperfine and the peers on PATH, so that commands read as users type them.
link_bench_programs() {
  local helm binary
  "$root/scripts/install-tools" bench
  helm=$("$root/scripts/find-helm")
  binary=$(binary_to_measure)
  mkdir "$1"
  ln -s "$(realpath "$(command -v "$helm")")" "$1/helm"
  ln -s "$(realpath "$binary")" "$1/helm-rbac"
  export HELM_BIN=helm PATH=$1:$root/.tools/bench/bin:$PATH
}

# time_in_turns ROUNDS HYPERFINE_ARGUMENT...: prints NAME,MEDIAN,MIN,MAX for each command, after a round to warm up.
# hyperfine alone finishes one command before it starts the next, so a machine whose speed drifts would skew each ratio.
time_in_turns() {
  local round
  # Each round prints POSITION,SECONDS,NAME for each command. The sort then groups a command's times, fastest first.
  for ((round = 0; round <= $1; round++)); do
    hyperfine --runs 1 --style none --export-csv - "${@:2}" | awk -F, -v round="$round" '
      round && NF > 1 && $1 != "command" { print ++row "," $2 "," $1 }' || return
  done | LC_ALL=C sort -t, -k1,1n -k2,2g | awk -F, -v rounds="$1" '
    { seconds[++count] = $2 }
    count == rounds { print $3 "," seconds[int(count / 2) + 1] "," seconds[1] "," $2; count = 0 }'
}
