"""The libraries keep to their own names, and the shared one to the public API."""

import re
import subprocess

from places import BUILD, SOURCE


def symbols(*arguments):
    command = ["nm", "--defined-only", "--extern-only", "--print-file-name", *arguments]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {line.split()[-1] for line in lines}


def test_the_shared_library_exports_the_public_api_alone():
    headers = "".join(path.read_text() for path in (SOURCE / "include/kith").iterdir())
    declared = set(re.findall(r"^KITH_API [^(;]*?(\w+)\(", headers, re.MULTILINE))
    assert "kith_job_run" in declared
    assert symbols("--dynamic", BUILD / "libkith.so") == declared


def test_the_static_library_defines_only_names_of_kith():
    names = symbols(BUILD / "libkith.a")
    assert "kith_job_run" in names
    own = ("kith_", ".gomp_critical_user_kith_")
    assert {name for name in names if not name.startswith(own)} == set()
