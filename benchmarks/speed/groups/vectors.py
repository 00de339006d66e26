"""One label and one lease in a corpus that has sentence vectors and a teacher."""

from benchmarks.accuracy.encoders import MODELS, embedded
from benchmarks.speed.groups import steps
from benchmarks.speed.rig import as_file, rig
from benchmarks.speed.run import Run
from benchmarks.teachers.speed import answers


def measure(run: Run) -> list[str]:
    documents = run.tweets.rows(2)
    texts = [row["text"] for row in documents]
    vectors = embedded(MODELS["e5-small"], texts).astype(float).round(4)
    file = as_file(
        row | {"vector": vector.tolist()} for row, vector in zip(documents, vectors, strict=True)
    )
    with rig(workers=1) as on:
        for n_classes in 2, 20:
            rows = run.tweets.rows(n_classes)
            on.create("default", classes=sorted({row["label"] for row in rows}))
            on.upload(file)
            on.await_build()
            on.call("POST", "/corpora/c/teachers/m/answers", answers(rows, are_hard=False))
            work = f"{n_classes} classes, vectors and a teacher"
            steps.beside_small_text(run, on, n_classes, work, 0.2)
    return [steps.floor_note(run)]
