#!/bin/sh
# A CI job: runs Maven's tests on Fathom and records them. The recordings are kept only if the build fails.
# Usage: record.sh MAVEN-ARGUMENTS. Keep the folder recordings/ as an artefact. It holds whatever the tests read.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"${FATHOM:-fathom}" home "$work/jdk" > /dev/null

if mvn test "-Djvm=$work/jdk/bin/java" "-DargLine=-XX:Record=$work/%p.fathom" "$@"; then
    exit 0
fi
mkdir -p recordings
find "$work" -maxdepth 1 -name '*.fathom' -exec mv {} recordings \;
exit 1
