"""Label Studio as its users drive it."""

import requests

from nextlabel.platforms import corpus
from nextlabel.platforms.bridge import Bridge, Options
from nextlabel.platforms.label_studio import LabelStudio
from tests.platforms.conftest import PASSWORD, TOKEN
from tests.support.client import Client
from tests.support.processes import eventually


def config(classes, choice="single"):
    choices = "".join(f'<Choice value="{name}"/>' for name in classes)
    return (
        '<View><Text name="shown" value="$body"/>'
        f'<Choices name="topic" toName="shown" choice="{choice}">{choices}</Choices></View>'
    )


def result(*choices):
    where = {"from_name": "topic", "to_name": "shown", "type": "choices"}
    return [where | {"value": {"choices": choices}}] if choices else []


def user(url, token=TOKEN):
    return Client.of_url(url).using(Authorization=f"Token {token}")


def sign_up(url, email):
    session = requests.Session()
    session.get(f"{url}/user/signup/")
    form = {
        "email": email,
        "password": PASSWORD,
        "csrfmiddlewaretoken": session.cookies["csrftoken"],
    }
    session.post(f"{url}/user/signup/", form, allow_redirects=False)
    return user(url, session.get(f"{url}/api/current-user/token").json()["token"])


class Project:
    def __init__(self, url, xml, texts=()):
        self.url = url
        self.lead = user(url)
        self.number = self.lead.post("/api/projects/", {"title": "A test", "label_config": xml})[
            "id"
        ]
        self.path = f"/api/projects/{self.number}"
        if texts:
            self.lead.post(f"{self.path}/import", [{"body": text} for text in texts])

    def arguments(self, service, token=TOKEN):
        own = "--url", self.url, "--project", self.number, "--token", token
        return "label-studio", *own, "--service", service.url

    def bridge(self, service, token=TOKEN, **options):
        """In this process, to be taken a step at a time."""
        platform = LabelStudio(self.url, self.number, token)
        return Bridge(platform, corpus.service(service.url, None), Options(**options))

    def tasks(self):
        found = self.lead.get("/api/tasks/", project=self.number, page_size=1000, fields="all")
        return sorted(found["tasks"], key=lambda task: task["id"])

    def documents(self):
        return [task["data"]["doc_id"] for task in self.tasks()]

    def next(self, who=None):
        def attempt():
            task = (who or self.lead).get(f"{self.path}/next", status=[200, 404])
            return "data" in task and task

        return eventually(attempt)

    def annotate(self, task, *choices, who=None, **more):
        body = {"result": result(*choices), **more}
        return (who or self.lead).post(f"/api/tasks/{task['id']}/annotations/", body)["id"]
