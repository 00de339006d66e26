import sys

import click
import pytest
from click.testing import CliRunner

from nextlabel.cli import main
from tests.support.processes import run

# Prints the modules that the command line loads, beyond those that Python starts with.
LISTING_IMPORTS = """
import sys
before = set(sys.modules)
from nextlabel.cli import main
main(standalone_mode=False)
print(*set(sys.modules) - before, file=sys.stderr)
"""


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_imports_only_click_and_the_standard_library(flag):
    result = run(flag, command=[sys.executable, "-c", LISTING_IMPORTS])

    assert result.returncode == 0, result.stderr
    given = {*sys.stdlib_module_names, "click"}
    others = {name for name in result.stderr.split() if name.partition(".")[0] not in given}
    assert others == {"nextlabel", "nextlabel.cli"}


def test_help_lists_each_command_with_the_first_sentence_of_its_own_help():
    context = click.Context(main)
    expected = [
        [name, main.get_command(context, name).get_short_help_str(limit=1000)]
        for name in main.list_commands(context)
    ]

    output = CliRunner().invoke(main, ["--help"], terminal_width=1000).output

    listed = output.partition("Commands:\n")[2].splitlines()
    assert [line.split(maxsplit=1) for line in listed] == expected
