#!/usr/bin/env bash
# get_nvcc.sh FOLDER installs NVIDIA's compiler from NVIDIA's Python packages, as FOLDER/bin/nvcc. It needs no root.
set -euo pipefail
if (($# != 1)) || [[ $1 == -* ]]; then
  echo "usage: $0 FOLDER" >&2
  exit 2
fi

python3 -m venv "$1/python"
"$1/python/bin/pip" install --quiet --upgrade --target "$1/packages" 'cuda-toolkit[nvcc,cudart,cccl,crt,nvvm,nvtx]==13.0.*'
cd "$1"
toolkit=packages/nvidia/cu13
# The packages have only the versioned runtime, in a folder that nvcc does not search.
ln -sfn lib "$toolkit/lib64"
ln -sf libcudart.so.13 "$toolkit/lib/libcudart.so"
ln -sfn "$toolkit/bin" bin
echo "Add $PWD/bin to your PATH."
