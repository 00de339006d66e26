"""An id, a log line and metrics for each request."""

import logging
import os
import re
import time
import uuid
from collections.abc import Iterator

from flask import Flask, Response, g, request
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from nextlabel import logs
from nextlabel.loop.corpus import corpora
from nextlabel.loop.service import Service
from nextlabel.store.connection import Failure

log = logging.getLogger(__name__)

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_LOCAL = CollectorRegistry()
_REQUESTS = Counter(
    "nextlabel_requests", "Requests answered.", ["method", "route", "status"], registry=_LOCAL
)
_SECONDS = Histogram(
    "nextlabel_request_seconds",
    "Time to answer a request.",
    ["method", "route"],
    buckets=(0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=_LOCAL,
)


def install(app: Flask) -> None:
    app.before_request(_begin)
    app.after_request(_record)
    app.teardown_request(_end)


def exposition(service: Service) -> bytes:
    """Under `nextlabel serve` the workers count in shared files, so any of them reports all."""
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_LOCAL)
    registry.register(_Stored(service))
    return generate_latest(registry)


def _begin() -> None:
    given = request.headers.get("X-Request-ID", "")
    logs.request_id.set(given if re.fullmatch(r"[\w.-]{1,64}", given, re.A) else uuid.uuid4().hex)
    g.began = time.perf_counter()


def _end(error: BaseException | None) -> None:
    logs.request_id.set(None)


def _record(response: Response) -> Response:
    """The route's pattern stands for the URL, which can hold a text and has endless values."""
    seconds = time.perf_counter() - g.began
    status = response.status_code
    method = request.method if request.method in _METHODS else "other"
    route = request.url_rule.rule if request.url_rule else "other"
    _REQUESTS.labels(method, route, status).inc()
    _SECONDS.labels(method, route).observe(seconds)
    # With these statuses, the name in the path may be anything that the caller typed.
    named = None if status in (401, 403, 404) else (request.view_args or {}).get("name")
    fields = {
        "method": method,
        "route": route,
        "corpus": g.get("corpus") or named,
        "status": status,
        "milliseconds": round(1000 * seconds, 1),
        "key": g.caller.name if "caller" in g else None,
    }
    level = logging.DEBUG if request.blueprint == "health" and status < 400 else logging.INFO
    log.log(level, "%s %s %d in %.0f ms", method, route, status, 1000 * seconds, extra=fields)
    response.headers["X-Request-ID"] = logs.request_id.get() or ""
    return response


class _Stored(Collector):
    """What Redis holds now. Every replica reports the same."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = self._gauges()
        except Failure:
            gauges = []
        yield GaugeMetricFamily("nextlabel_redis_up", "Whether Redis answers.", bool(gauges))
        yield from gauges

    def _gauges(self) -> list[GaugeMetricFamily]:
        documents = GaugeMetricFamily("nextlabel_documents", "Documents.", labels=["corpus"])
        labelled = GaugeMetricFamily("nextlabel_labelled", "With a label.", labels=["corpus"])
        failed = GaugeMetricFamily("nextlabel_build_failed", "1 if so.", labels=["corpus"])
        for corpus in self._service.truth.corpora():
            counts = corpora.count(self._service, corpus)
            documents.add_metric([corpus.name], counts["documents"])
            labelled.add_metric([corpus.name], counts["labelled"])
            failed.add_metric([corpus.name], self._service.jobs.has_failed(corpus))
        waiting = self._service.jobs.waiting()
        queue = GaugeMetricFamily("nextlabel_jobs_waiting", "Jobs that await a worker.", waiting)
        return [documents, labelled, failed, queue]
