"""python -m tests.fuzz TARGET [libFuzzer's flags, or a saved input to run once]"""

import os
import sys
from pathlib import Path

import atheris

_WATCHED = ["nextlabel.formats", "nextlabel.loop.finding", "nextlabel.api.schemas"]
# atheris never frees the result of a comparison, and here those are arrays.
_UNWATCHED = ["nextlabel.loop.finding.wording"]

with atheris.instrument_imports(include=_WATCHED, exclude=_UNWATCHED):
    from nextlabel.formats.readers import workbooks  # noqa: F401
    from tests.fuzz import files, mutations, texts

TARGETS = {
    "where": texts.where,
    "config": texts.config,
    "tables": files.upload,
    "json": files.json,
    "references": files.references,
    "archives": files.archive,
    "parquet": files.upload,  # apart, since each input starts a process
}
_SOURCES = {"where": ["loop/finding/*.py"], "config": ["formats/labelling_config.py"]}
_OF_FILES = ["formats/**/*.py"]
_FOR_FILES = [
    *("&header_row=0", "&header_row=2", "&quotes=false", "&backslashes=true", "&missing="),
    *("&kind=labels", "&kind=answers", "&multi_label=true", "&classes=", "&annotator=a"),
    *("&text_column=", "&label_column=", "&id_column=", "&probability_column=", "&format="),
    *("&vector_column=", "&comment_column=", "&delimiter=", "&encoding=", "&member=", "&sheet="),
    *("np.float64(", "array([", 'c("', "dtype=object)", "```csv\n", "|---|", "Total", "1e+05"),
    *("TY  - ", "ER  - ", "N1  - ", "PMID- ", "\\ud800", "\\U0010ffff", "\n==> a.txt\n"),
]
_SEEDS = {
    "where": [
        'day>=2026-11\nrefund* "late"\n2026-11-30T23:59:00+01:00\n9999-12-31\nrefunds are late',
        '"a<b"!=\'it\'\'s\'\n微信\n{"a<b": [1, {"c": true}], "n": 1e5}\n-0.5e-3',
        'a.b<=1.5\nO\'Neil 😀\n{"a": [{"b": 1}, {"b": "x1"}], "a.b": null}',
    ],
    "config": [
        '<View><Text name="t" value="$a.b"/><Choices name="c" toName="t" choice="multiple" '
        'allowNested="true"><Choice value="x" alias="1"><Choice value="y"/></Choice>'
        '<Choice value="y"/></Choices><Header value="$h"/></View>',
        '<!DOCTYPE v [<!ENTITY e "x">]><View><HyperText name="t" value="$t" valueType="url"/>'
        '<Choices name="c" toName="t" perRegion="true"><Choice value="&e;&#10;"/></Choices></View>',
    ],
}


def main(name, *flags):
    folder = Path(os.environ["FUZZ_FOLDER"], name)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(_SEEDS.get(name, ())):
        (folder / str(number)).write_text(seed)
    known = mutations.words(*_SOURCES.get(name, _OF_FILES))
    dictionary = folder.with_suffix(".dict")
    dictionary.write_text("".join(map(_entry, known + ([] if name in _SOURCES else _FOR_FILES))))

    def mutate(data, most, seed):
        changed = name == "json" and seed % 3 and mutations.of_json(data, seed, known)
        return changed[:most] if changed else atheris.Mutate(data, most)

    def run(data):
        try:
            TARGETS[name](data)
        except Exception:
            # libFuzzer saves an input that hangs or fills the memory, but not always one of these.
            (saved := Path(f"{folder}-crash")).write_bytes(data)
            print(f"The input is in {saved}", file=sys.stderr)
            raise

    limits = ["-max_len=8192", "-timeout=10", "-rss_limit_mb=1024", "-max_total_time=600"]
    output = [f"-dict={dictionary}", f"-artifact_prefix={folder}-", "-print_final_stats=1"]
    inputs = [] if any(not flag.startswith("-") for flag in flags) else [str(folder)]
    arguments = [sys.argv[0], *limits, *output, *flags, *inputs]
    atheris.Setup(arguments, run, custom_mutator=mutate)
    atheris.Fuzz()


def _entry(word):
    return '"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n'


if __name__ == "__main__":
    main(*sys.argv[1:])
