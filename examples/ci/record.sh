#!/bin/sh
# A CI job: runs Maven's tests on Fathom and records them. The recordings are kept only if the build fails.
# Usage: record.sh MAVEN-ARGUMENTS. Keep the folder recordings/ as an artefact. It holds whatever the tests read.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"${FATHOM:-fathom}" home "$work/jdk" > "$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }

# Straight into recordings/, so that a job that is killed for hanging leaves them too.
mkdir -p recordings
RECORDINGS=$(mktemp -d "$PWD/recordings/XXXXXX")
FATHOM_JAVA=$work/jdk/bin/java
export RECORDINGS FATHOM_JAVA

# A launcher adds the flag, because -DargLine would replace the project's own argLine or be replaced by it.
mkdir "$work/bin"
cat > "$work/bin/java" << 'END'
#!/bin/sh
exec "$FATHOM_JAVA" "-XX:Record=$RECORDINGS/%p.fathom" "$@"
END
chmod +x "$work/bin/java"

mvn test "-Djvm=$work/bin/java" "$@"
rm -r "$RECORDINGS"
rmdir --ignore-fail-on-non-empty recordings
