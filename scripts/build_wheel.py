"""Writes the sdist, and from it a wheel that carries its native libraries with their licences.

    python scripts/build_wheel.py FOLDER

The licences are those of Debian's or Ubuntu's packages, so it runs on these only.
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TRIPLET = f"{platform.machine()}-linux-gnu"
NOTICE = """\
The shared libraries in kith_graph.libs come from the packages below, and keep their own licences,
which lie beside this file. Only their names and search paths were changed. Each is a file of its
own, which you may replace by another build under the same name. `apt-get source NAME=VERSION` gives
a package's source, on {system}.

"""


def run(*command: str | Path) -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, check=True, env={**os.environ, "PATH": path})


def bundle(unpacked: Path, soname: str) -> None:
    """For a library that auditwheel expects of every system, but that slim containers lack."""
    content = Path("/lib", TRIPLET, soname).read_bytes()
    name = soname.replace(".", f"-{hashlib.sha256(content).hexdigest()[:8]}.", 1)
    users = [*unpacked.glob("kith/*.so"), *unpacked.glob("*.scripts/*"), *unpacked.glob("*.libs/*")]
    run("patchelf", "--replace-needed", soname, name, *users)
    copy = next(unpacked.glob("*.libs")) / name
    copy.write_bytes(content)
    run("patchelf", "--set-soname", name, copy)


def ask_dpkg(*arguments: str) -> str:
    return subprocess.check_output(["dpkg-query", *arguments], text=True)


def add_licences(unpacked: Path) -> None:
    folder = next(unpacked.glob("*.dist-info")) / "licenses/libraries"
    folder.mkdir()
    notice = NOTICE.format(system=platform.freedesktop_os_release()["PRETTY_NAME"])
    for library in sorted(unpacked.glob("*.libs/*")):
        original = re.sub(r"-[0-9a-f]{8}\.", ".", library.name)  # auditwheel added a hash
        package = ask_dpkg("--search", f"*/lib/{TRIPLET}/*{original}").split(": ")[0]
        source = ask_dpkg("--show", "--showformat=${source:Package}=${source:Version}", package)
        name = package.split(":")[0]
        notice += f"{library.name}: {name}.txt, from {source}\n"
        terms = Path("/usr/share/doc", name, "copyright").read_bytes()
        (folder / f"{name}.txt").write_bytes(terms)
        for common in re.findall(rb"/usr/share/common-licenses/[\w.-]*\w", terms):
            if os.path.exists(common):
                shutil.copy(common.decode(), folder)
    (folder / "README.txt").write_text(notice)


def main(output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        run("pyproject-build", "--outdir", work, Path(__file__).parents[1])
        run("auditwheel", "repair", "--wheel-dir", work / "repaired", *work.glob("*.whl"))
        run("wheel", "unpack", "--dest", work / "unpacked", *work.glob("repaired/*.whl"))
        (unpacked,) = work.glob("unpacked/*")
        bundle(unpacked, "libexpat.so.1")
        bundle(unpacked, "libz.so.1")
        add_licences(unpacked)
        run("wheel", "pack", "--dest-dir", output, unpacked)
        shutil.copy(next(work.glob("*.tar.gz")), output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
