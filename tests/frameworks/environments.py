"""The pinned environments that the tests of real frameworks run in, and how each is installed."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHANNEL = ("--override-channels", "-c", "conda-forge")
NUMBA_AND_CUPY = (
    "numpy==2.4.6 numba==0.68.1 numba-cuda==0.30.4 cuda-bindings==13.5.1 cuda-core==1.3.1 cupy-cuda13x==14.2.0"
)


class Unavailable(Exception):
    pass


@dataclass(frozen=True)
class Environment:
    pip: str = ""
    conda: str = ""  # From conda-forge. Without any, it is a virtual environment of this Python.
    conda_alone: str = ""  # A package to add without what it depends on.
    links: str = ""  # A pattern for the libraries from pip that conda's packages must find.

    def install(self, folder: Path) -> None:
        """Does nothing if the folder has these versions already."""
        stamp = folder / "warpsight-pins.txt"
        if stamp.exists() and stamp.read_text() == repr(self):
            return
        if self.conda and not shutil.which("micromamba"):
            raise Unavailable("it comes from conda-forge, and there is no micromamba on PATH")
        shutil.rmtree(folder, ignore_errors=True)
        if self.conda:
            micromamba("create", folder, self.conda)
        else:
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        if self.conda_alone:
            micromamba("install", folder, address_of(self.conda_alone))
        if self.pip:
            subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *self.pip.split()], check=True)
        for library in folder.glob(self.links) if self.links else ():
            if not (folder / "lib" / library.name).exists():
                (folder / "lib" / library.name).symlink_to(library)
        stamp.write_text(repr(self))


def address_of(package: str) -> str:
    """A package that is installed by its address comes without the others that it asks for."""
    found = subprocess.check_output(["micromamba", "search", "--json", *CHANNEL, package], text=True)
    return str(json.loads(found)["result"]["pkgs"][0]["url"])


def micromamba(command: str, folder: Path, packages: str) -> None:
    words = ["micromamba", command, "--yes", "--quiet", "--prefix", folder, *CHANNEL]
    # It offers CUDA builds only where it finds a GPU, or is told of one.
    subprocess.run([*words, *packages.split()], env={**os.environ, "CONDA_OVERRIDE_CUDA": "12.9"}, check=True)


ENVIRONMENTS = {
    # No PyTorch, and NVIDIA's compilers from wheels, as on a machine with no toolkit.
    "small": Environment(
        pip=f"{NUMBA_AND_CUPY} triton==3.9.0 cuda-toolkit[cccl,cudart,nvjitlink,nvrtc,nvvm]==13.0.2",
    ),
    "pypi": Environment(pip=f"{NUMBA_AND_CUPY} triton==3.9.0 torch==2.16.0 warp-lang==1.20.1"),
    "jax": Environment(pip="numpy==2.4.6 jax[cuda13]==0.10.2"),
    "torch": Environment(
        conda="pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303 numpy=2.5.4 pip",
        pip="transformers==5.27.1",
    ),
    "torch90": Environment(
        conda="pytorch=2.5.1=cuda126_generic_py311_hd78962e_213 cuda-version=12.9 numpy=2.4.6 pip",
        pip="transformers==4.57.6",
    ),
    # Warp's package also asks for JAX, which it does not need, and for libmathdx, which not every mirror has.
    "warp": Environment(
        conda="python=3.13 numpy=2.5.4 pip cuda-version=12.9 cuda-cudart cuda-nvrtc libnvjitlink",
        conda_alone="warp-lang=1.11.1=cuda129_hd42f3a7_",
        pip="nvidia-libmathdx-cu12==0.3.1.9",
        links="lib/python3.13/site-packages/nvidia/**/libmathdx.so*",
    ),
}
