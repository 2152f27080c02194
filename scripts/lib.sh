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
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --output "$2" "$1"
}

# verify_checksum FILE SUM_FILE, where SUM_FILE starts with the SHA-256 in hexadecimal.
verify_checksum() {
  local expected actual
  expected=$(cut -c1-64 "$2")
  actual=$(if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -c1-64)
  [[ $actual == "$expected" ]] || fail "${1##*/} has SHA-256 $actual, but $expected was published"
}
