#!/bin/sh
# Builds dist/bwc_VERSION_OS_ARCH.tar.gz and its checksum, for this machine's platform.
# Usage: cmd/bwc/release.sh [VERSION]    (the default is what git describe gives)
set -eu
cd "$(dirname "$0")/../.."

version=${1:-$(git describe --tags --always --dirty)}
case $version in
*[!0-9A-Za-z.+_-]* | -*)
	echo "usage: $0 [VERSION], with a version such as v1.2.3" >&2
	exit 2
	;;
esac
name=bwc_${version}_$(go env GOOS)_$(go env GOARCH)

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
go build -trimpath -ldflags "-s -w -X bwc/cmd/bwc/internal/cli.version=$version" -o "$stage/$name/bwc" ./cmd/bwc
cp -R LICENSE README.md docs "$stage/$name"

mkdir -p dist
cd dist
tar -czf "$name.tar.gz" -C "$stage" "$name"
if command -v sha256sum >/dev/null; then
	sha256sum "$name.tar.gz"
else
	shasum -a 256 "$name.tar.gz"
fi >"$name.tar.gz.sha256"
printf 'dist/%s\n' "$name.tar.gz" "$name.tar.gz.sha256"
