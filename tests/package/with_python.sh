#!/usr/bin/env bash
# with_python.sh BUILD TEST [ARGUMENT...] runs a test of this folder with the Python of BUILD/package_python.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
if [[ ! -x $build/package_python/bin/python ]]; then
  echo "skipped: there is no $build/package_python with the packages of $here/requirements.txt"
  exit 77
fi
export WARPSIGHT=$build/bin/warpsight PYTHONPATH=$build/tests/package/installed:$here/../commands
export XDG_CACHE_HOME=$build/tests/cache
exec "$build/package_python/bin/python" -B "$here/$2" "${@:3}"
