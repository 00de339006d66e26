"""Random tables of awkward texts, and whether one is read back as it was written."""

import csv
import io
import random
from collections import Counter
from dataclasses import dataclass, field

import openpyxl

from nextlabel.api.schemas import rows
from nextlabel.errors import Problem
from nextlabel.formats import files
from nextlabel.formats.sources import Hints, Target

# Some words, and the legacy encodings that have their letters.
_SCRIPTS = [
    ("the parcel came late and nobody would answer my calls", ["ascii"]),
    ("le café était déjà froid à la réception même après un été très chaud", ["cp1252"]),
    ("die Lieferung kam zu spät und größere Stücke würden schön überzeugen", ["cp1252", "latin-1"]),
    ("przesyłka dotarła późno i nikt nie odpowiedział na moją wiadomość", ["cp1250"]),
    ("посылка пришла поздно и никто не ответил на мои звонки", ["cp1251", "koi8-r"]),
    ("το δέμα ήρθε αργά και κανείς δεν απάντησε στις κλήσεις μου", ["cp1253"]),
    ("包裹 来得 太晚了 没有人 接听 我的 电话 质量 很好", ["gbk"]),
    ("荷物が 届くのが 遅くて 誰も 電話に 出ませんでした 品質は 良い", ["shift_jis", "euc_jp"]),
    ("소포가 늦게 도착했고 아무도 전화를 받지 않았습니다", ["euc_kr"]),
]
_UNICODE = ["utf-8", "utf-8", "utf-8-sig", "utf-16"]
_SIGNS = [*',,;;||\t\n""\'\\#=[]{}.!', "\r\n", '""', '\\"', "\\n", "C:\\new\\", ", ", "NA", "```"]
_WHOLE_TEXTS = ["NA", "null", "007", "1.0", "text", "Total", "[1, 2]", '"', "=1+1", "_x000D_"]
_CLASSES = [["good", "bad"], ["0", "1", "2"], ["very good", "so-so", "it's bad"], ["-1", "1"]]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[dict]  # a label is a class, a list of them, or None
    multi_label: bool
    encoding: str  # one that has all its letters

    def cells(self):
        return [[row[name] for name in self.columns] for row in self.rows]


@dataclass(frozen=True)
class Saved:
    data: bytes
    suffix: str
    parameters: dict = field(default_factory=dict)  # that say how it was written


def escapes(dialect):
    return {"backslashes": True} if "escapechar" in dialect else {}


def random_table(chance):
    words, legacy = chance.choice(_SCRIPTS)
    pieces = words.split() * 4 + chance.sample(_SIGNS, chance.choice([0, 2, 5, len(_SIGNS)]))
    classes, multi_label = chance.choice(_CLASSES), chance.random() < 0.3

    def text():
        if chance.random() < 0.05:
            return chance.choice(_WHOLE_TEXTS)
        some = [*chance.choices(pieces, k=chance.randint(0, 10)), chance.choice(words.split())]
        return "".join(
            each + chance.choice(["", " ", " "]) for each in chance.sample(some, len(some))
        )

    def label():
        if chance.random() < 0.2:
            return None
        return (
            chance.sample(classes, chance.randint(1, 2)) if multi_label else chance.choice(classes)
        )

    columns = ["text", *chance.sample(["label", "label", "id", "remark"], chance.randint(0, 4))]
    columns = chance.sample(sorted(set(columns)), len(set(columns)))
    id_form = chance.choice(["{}", "{:03}", "r-{}"])
    every = [
        {"id": id_form.format(n), "text": text(), "label": label(), "remark": text()}
        for n in range(chance.choice([1, 2, 5, 20]))
    ]
    kept = [{name: row[name] for name in columns} for row in every]
    return Table(columns, kept, multi_label, chance.choice(_UNICODE + legacy))


def by_csv(table, chance):
    dialect = chance.choice(
        [
            {"quoting": csv.QUOTE_MINIMAL},
            {"quoting": csv.QUOTE_MINIMAL},
            {"quoting": csv.QUOTE_ALL},
            {"quoting": csv.QUOTE_NONNUMERIC},
            {"quoting": csv.QUOTE_ALL, "doublequote": False, "escapechar": "\\"},
            {"quoting": csv.QUOTE_MINIMAL, "doublequote": False, "escapechar": "\\"},
        ]
    )
    ending, delimiter = chance.choice(["\r\n", "\n"]), chance.choice(",,;\t|")
    writer = csv.writer(
        file := io.StringIO(), delimiter=delimiter, lineterminator=ending, **dialect
    )
    writer.writerows([table.columns, *_with_lists_spelt(table, chance)])
    return Saved(file.getvalue().encode(table.encoding), ".csv", escapes(dialect))


def by_openpyxl(table, chance):
    book = openpyxl.Workbook()
    for title in chance.choice([[], [["Survey of May"], []]]):
        book.active.append(title)
    for cells in [table.columns, *_with_lists_spelt(table, chance)]:
        book.active.append(cells)
    for cell in (cell for row in book.active for cell in row if isinstance(cell.value, str)):
        if cell.value.lstrip("-").isdecimal() and cell.value == str(int(cell.value)):
            cell.value = int(cell.value)  # as when it is typed
        else:
            cell.value = cell.value.replace("_x", "_x005F_x")  # which openpyxl leaves to its user
            cell.data_type = "s"  # and not a formula
    book.save(file := io.BytesIO())
    return Saved(file.getvalue(), ".xlsx")


def _with_lists_spelt(table, chance):
    spell = chance.choice([str, ";".join, ", ".join, "|".join])
    return [[spell(c) if isinstance(c, list) else c for c in cells] for cells in table.cells()]


def outcomes(writer, seeds):
    """How many files were read back exactly, were refused, or needed each note."""
    return Counter(_outcome(writer, seed) for seed in seeds)


def _outcome(writer, seed):
    chance = random.Random(seed)
    table = random_table(chance)
    saved = writer(table, chance)
    declared = chance.choice([[], [f"texts{saved.suffix}"]])
    target = Target("documents", 1000, 10**6, table.multi_label)
    written = [(row.get("id"), _lines(row["text"]), row.get("label")) for row in table.rows]

    def read(**parameters):
        upload = files.read(saved.data, Hints(declared=declared, **parameters), target)
        found = [(each.id, _lines(each.text), _label(each)) for each in rows.documents(upload)]
        return found, upload.source.report.note or ""

    try:
        found, note = read()
    except Problem:
        return "refused"
    if found == written:
        return "same"

    # A file can mean two things. Then a note must name the parameter that gives the other.
    truths = {"encoding": table.encoding, **saved.parameters}
    followed = {name: value for name, value in truths.items() if f"`{name}" in note}
    if followed:
        found, note = read(**followed)
    # These two notes tell of a loss that only a change to the file can undo.
    if "taken to repeat the header" in note:
        written = [each for each in written if each[1] != "text"]
        followed["repeats"] = None
    if "Formulas with no saved value" in note:
        written = [(id_, "" if _is_formula(text) else text, label) for id_, text, label in written]
        found, written = _without_blanks(found), _without_blanks(written)
        followed["formulas"] = None
    assert found == written, f"seed {seed}: {saved.data[:2000]}"
    return " and ".join(followed)


def _is_formula(text):
    return text.startswith("=") and len(text) > 1


def _without_blanks(documents):
    return [each for each in documents if any(each)]


def _lines(text):
    return text.replace("\r\n", "\n")


def _label(document):
    if not document.votes:
        return None
    [vote] = document.votes
    return vote.label if isinstance(vote.label, str) else list(vote.label)
