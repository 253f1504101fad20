#!/usr/bin/env bash
# moved_tree.sh BUILD COMPILER installs a build, moves the tree, and uses each part of it as its user would.
set -euxo pipefail
build=$1 compiler=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$(dirname "$0")/../compatibility/v1" "$scratch"
cd "$scratch"

cmake --install "$build" --prefix "$scratch/first" >/dev/null
tree="$scratch/moved tree"
mv first "$tree"
PATH="$tree/bin:$PATH"

warpsight run --max-cycles 5000 -o sample.h5 "$tree/share/warpsight/samples/transpose/before.toml"
warpsight stats sample.h5 --json >stats.json
grep -q '"status": "limited"' stats.json
if [[ -x $tree/bin/warpsight-gui ]]; then
  warpsight plot sample.h5 -m sm.ipc -o ipc.pdf
  test -s ipc.pdf
fi

# The sample plug-ins compile against this tree alone, and a sweep over one of their settings gives a figure.
export XDG_CACHE_HOME=$scratch/cache CXX=$compiler
plugins=()
for plugin in "$tree"/share/warpsight/samples/plugins/*.cpp; do plugins+=(--plugin "$plugin"); done
warpsight run "${plugins[@]}" --set sm.scheduler=cache_conscious --set launch.placement=partition \
  --set l2.replacement=signature -o plugins.h5 v1/launch.toml
warpsight stats plugins.h5 >plugins.txt
grep -q reuse_distance.l2 plugins.txt
cat >study.toml <<END
plugins = ["$tree/share/warpsight/samples/plugins/partition.cpp"]
options = ["--set", "launch.placement=partition"]
benchmark = [{ name = "small", command = ["v1/launch.toml"] }]
vary = { "policies.partition.shares" = [1, 132] }
END
warpsight sweep study.toml -o study
if [[ -x $tree/bin/warpsight-gui ]]; then
  warpsight plot study -m kernel_cycles --against policies.partition.shares -o study.pdf
  test -s study.pdf
fi

# A program gets our CUDA library from this tree, and no loader finds it otherwise.
warpsight run --no-log env >environment
grep -qF "$tree/lib/warpsight" environment
test -f "$tree/lib/warpsight/libcudart.so.13"
test -z "$(find "$tree/lib" -maxdepth 1 -name 'libcuda*')"

grep -qF -- '\-\-sample\-interval' "$tree/share/man/man1/warpsight.1"

# shellcheck source=/dev/null
source "$tree/share/bash-completion/completions/warpsight"
completions() {
  COMP_WORDS=(warpsight "$@") COMP_CWORD=$#
  _warpsight warpsight "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}
test "$(completions sta)" = stats
test "$(completions run --sample)" = --sample-interval
test "$(completions run --gpu h10)" = h100

cmake -S "$tree/share/warpsight/samples/library" -B sample -G Ninja -DCMAKE_PREFIX_PATH="$tree" -DCMAKE_CXX_COMPILER="$compiler"
cmake --build sample
sample/compare_schedulers v1/launch.toml >report
grep -q '^lrr: .* takes [1-9][0-9]* cycles' report
