"""The package builds a wheel from a git URL, and works once that checkout is gone."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from rig import BUILD, SOURCE, CommandTest, main

INSTALLED = BUILD / "tests/package/installed"


def run(*words):
    return subprocess.check_output(
        words, text=True, env={**os.environ, "CMAKE_BUILD_PARALLEL_LEVEL": os.environ.get("JOBS", "2")}
    )


class Install(CommandTest):
    def test_from_a_git_url(self):
        # With no engine and no viewer, and with the changes that are not committed yet.
        for folder in "cmake", "logformat", "python", "support":
            shutil.copytree(SOURCE / folder, Path("checkout", folder))
        shutil.copy(SOURCE / "LICENSE", "checkout")
        for words in (
            ["init", "--quiet"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "All"],
        ):
            run("git", "-C", "checkout", *words)
        pip = sys.executable, "-m", "pip", "--quiet", "--no-cache-dir"
        url = f"git+{Path('checkout').resolve().as_uri()}#subdirectory=python"
        # Optimizing it would double the time that this takes.
        run(
            *pip,
            "wheel",
            "--no-index",
            "--no-deps",
            "--no-build-isolation",
            "--config-settings=cmake.build-type=None",
            url,
        )
        shutil.rmtree("checkout")

        (wheel,) = Path().glob("warpsight-*.whl")
        names = zipfile.ZipFile(wheel).namelist()
        self.assertLessEqual({"warpsight/py.typed", "warpsight/_core.pyi"}, set(names))
        self.assertEqual([name for name in names if not name.startswith(("warpsight/", "warpsight-"))], [])
        shutil.rmtree(INSTALLED, ignore_errors=True)
        run(*pip, "install", "--no-index", "--no-deps", "--target", INSTALLED, wheel)
        self.assertNotIn("Qt", run("ldd", *INSTALLED.glob("warpsight/_core*.so")))
        version = run(sys.executable, "-c", "import warpsight; print('warpsight', warpsight.__version__)")
        self.assertEqual(version, self.warpsight("--version").stdout)


main()
