#!/bin/sh
# A CI job: walks a program once for each seed, and stops at the first that fails.
# Usage: check.sh JAVA-ARGUMENTS. Keep the folder reports/ as an artefact.
set -eu

mkdir -p reports
for seed in ${SEEDS:-1 2 3}; do
    "${FATHOM:-fathom}" check --seed "$seed" --moves "${MOVES:-5000}" --timeout 300 \
        --junit "reports/check-$seed.xml" --replay "reports/replay-$seed.txt" -- "$@"
done
