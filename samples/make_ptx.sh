#!/usr/bin/env bash
# Makes each sample's PTX from its source again. Needs nvcc.
set -euo pipefail
cd "$(dirname "$0")"

for source in */*.cu */*/*.cu; do
  [[ $source == energy/* ]] && continue # A whole program, which is built for the user's card.
  ptx=${source%.cu}.ptx
  grep -q wgmma "$source" && target=sm_90a || target=sm_90
  nvcc -O3 -lineinfo -arch="$target" -ptx -o "$ptx" "$source"
  # Warpsight looks for a source beside its PTX, so the path need not be this machine's.
  sed -i -E -e 's|^(\s*\.file\s+[0-9]+\s+")'"$PWD/${source%/*}"'/|\1|' \
    -e 's|^(\s*\.file\s+[0-9]+\s+")/.*/include/|\1/usr/local/cuda/include/|' "$ptx"
done
