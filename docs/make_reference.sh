#!/usr/bin/env bash
# Prints docs/reference.md from the declarations in the program: docs/make_reference.sh > docs/reference.md
set -euo pipefail
warpsight=${1:-build/bin/warpsight}

cat <<'TEXT'
# Reference: metrics, settings and policies

Made from the declarations by `docs/make_reference.sh`.

## Metrics
| metric | unit | meaning |
| --- | --- | --- |
TEXT
"$warpsight" metrics | sed -E 's/^([^ ]+) +([^ ]+) +(.*)$/| \x60\1\x60 | \2 | \3 |/'
printf '\n## Settings\n'
"$warpsight" gpus --settings
printf '\n## Policies\n'
"$warpsight" gpus --policies
