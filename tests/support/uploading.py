"""A new corpus to send files to, and to do as its messages say."""

import io
import re
import zipfile
from urllib.parse import parse_qs

from tests.support import ROOT

CASES = ROOT / "tests/formats/cases"


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def suggested(message):
    """The first parameters that a message spells out."""
    found = re.search(r"`(\w+=[^`\s]*)`", message)
    assert found, message
    return parse_qs(found[1], keep_blank_values=True)


class Uploader:
    def __init__(self, api, name="c", **options):
        self.api = api
        self.path = f"/corpora/{name}"
        api.post("/corpora", {"name": name, **options})

    def send(self, data, to="documents", **params):
        body = data.encode() if isinstance(data, str) else data
        return self.api.post(f"{self.path}/{to}", body, **params)

    def refusal(self, data, to="documents", **params):
        before = self.api.get(self.path)["version"]
        detail = self.send(data, to, status=range(400, 500), **params)["detail"]
        assert self.api.get(self.path)["version"] == before
        return detail

    def follow(self, data, to="documents", **params):
        """Send it with what the refusal or the note of a dry run suggests, and return that."""
        reply = self.send(data, to, status=range(500), dry_run=True, **params)
        more = suggested(reply.get("detail") or reply["file"]["note"])
        self.send(data, to, **params | more)
        return more

    def documents(self):
        return self.api.every(f"{self.path}/documents")

    def texts(self):
        return [each["text"] for each in self.documents()]

    def read(self):
        return [(each["text"], each.get("labels", each.get("label"))) for each in self.documents()]

    def votes(self):
        votes = self.api.every(f"{self.path}/labels")
        return [(each["annotator"], each.get("labels", each.get("label"))) for each in votes]
