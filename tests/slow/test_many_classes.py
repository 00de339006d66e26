import tracemalloc

from nextlabel.learning import Model
from tests.support import texts


def test_the_status_page_of_2000_classes_takes_few_fits_and_little_memory(replica, monkeypatch):
    api = replica(background_size=10**9)
    api.register(texts.many_classes(4000, 2000), labelled=4000)
    fits = []
    fit = Model.fit

    def counted(index, recipe, labels, **more):
        fits.append(len(labels.rows))
        return fit(index, recipe, labels, **more)

    monkeypatch.setattr(Model, "fit", counted)
    tracemalloc.start()
    page = api.download("/").decode()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert "See all 2,000 classes" in page
    assert peak < 500e6
    # The model, 1.5 times as much for the curve, and twice as much each for accuracy and suspects.
    assert 6 * 4000 < sum(fits) <= 6.5 * 4000
