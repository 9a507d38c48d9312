"""The commands and options that the documents must cover."""

import re
import subprocess

from places import PROGRAM


def list_options():
    """The names of each command's options, as the program's help has them."""

    def listed(pattern, *arguments):
        text = subprocess.check_output([PROGRAM, *arguments, "--help"], text=True)
        return re.findall(pattern, text, re.MULTILINE)

    commands = listed(r"^  (?!kith)([a-z]+) ")
    assert "fit" in commands
    return {name: set(listed(r"^  (?:-\w, )?(--[a-z-]+)", name)) for name in commands}
