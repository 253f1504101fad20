"""Python's start-up hook, with made-up frameworks. tests/frameworks has the real ones."""

import sys
import textwrap
from pathlib import Path

from rig import BUILD, CommandTest, main

HOOK = BUILD / "lib/warpsight/python"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(text))


class HookTest(CommandTest):
    def python(self, text, *options, status=0, **variables):
        write("program.py", text)
        return self.warpsight("run", "-o", "a.h5", sys.executable, *options, "program.py", status=status, **variables)

    def messages(self, kind):
        return [each["text"] for each in self.stats("a.h5")["host"]["messages"] if each["kind"] == kind]


class StartUp(HookTest):
    def test_the_sitecustomize_that_ours_hides_still_runs_once(self):
        write("own/sitecustomize.py", "print('customized'); mine = 7")
        done = self.python("import sitecustomize; print(sitecustomize.mine)", PYTHONPATH=str(Path("own").resolve()))
        self.assertEqual(done.stdout.split()[:2], ["customized", "7"])

    def test_its_errors_are_still_shown(self):
        write("own/sitecustomize.py", "import nowhere")
        self.assertIn("No module named 'nowhere'", self.python("", PYTHONPATH="own").stderr)

    def test_a_program_with_no_framework_loads_only_the_table(self):
        listing = "import sys; print(*sys.modules)"
        hooked = set(self.python(listing).stdout.splitlines()[0].split())
        plain = set(self.python(listing, "-E").stdout.splitlines()[0].split())
        ours = {"warpsight_hook", "warpsight_hook.hooks", "warpsight_hook.imports"}
        self.assertEqual(hooked - plain - {"sitecustomize"}, ours)

    def test_it_writes_no_bytecode_beside_itself(self):
        self.python("import warpsight_hook.host", PYTHONDONTWRITEBYTECODE="")
        self.assertEqual(list(HOOK.rglob("*.pyc")), [])


class Notices(HookTest):
    def test_a_text_is_told_once_whichever_processes_say_it(self):
        done = self.python("""
            import os, subprocess, sys
            say = "from warpsight_hook import host; host.note('größe'); host.warn('careful')"
            exec(say)
            for _ in range(2):
                subprocess.run([sys.executable, "-c", say], env={**os.environ, "PYTHONPATH": ":".join(sys.path)})
        """)
        self.assertEqual(self.messages("note"), ["größe"])
        self.assertEqual(self.messages("warning").count("careful"), 1)
        self.assertEqual(done.stderr.count("warning: careful"), 1)
        self.assertTrue(self.stats("a.h5")["host"]["repeatable"])

    def test_a_failure_ends_the_run_though_the_program_catches_everything(self):
        program = """
            from warpsight_hook import host
            print("before")
            try:
                host.fail("no good")
            except BaseException:
                print("after")
        """
        done = self.python(program, status=2)
        self.assertIn("no good", done.stderr)
        self.assertEqual(done.stdout.split(), ["before"])


if __name__ == "__main__":
    main()
