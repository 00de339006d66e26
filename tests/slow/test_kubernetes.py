"""The manifests against a real API server, which checks fields and the restricted pod standard."""

import subprocess

import pytest

from nextlabel import __version__
from tests.support import ROOT
from tests.support.processes import eventually, free_port

MANIFESTS = ROOT / "deploy/kubernetes"

pytestmark = pytest.mark.xdist_group("kubernetes")


@pytest.fixture(scope="module")
def apply(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    clients = f"http://127.0.0.1:{free_port()}"
    peers = f"http://127.0.0.1:{free_port()}"
    port = free_port()
    (folder / "tokens").write_text("token,admin,1,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", folder / "key"], check=True)
    etcd = f"""etcd --listen-client-urls {clients} --advertise-client-urls {clients}
        --listen-peer-urls {peers} --initial-advertise-peer-urls {peers}
        --initial-cluster default={peers}"""
    server = f"""kube-apiserver --etcd-servers {clients} --cert-dir . --token-auth-file tokens
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {port}
        --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24
        --service-account-issuer test --service-account-key-file key
        --service-account-signing-key-file key"""
    kubectl = f"""kubectl --kubeconfig /dev/null --cache-dir cache --token token
        --server https://127.0.0.1:{port} --certificate-authority apiserver.crt"""

    def run(*arguments):
        command = [*kubectl.split(), *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    with (folder / "log").open("w") as log:
        started = [subprocess.Popen(c.split(), cwd=folder, stderr=log) for c in (etcd, server)]
    try:
        eventually(lambda: run("apply", "-f", MANIFESTS / "0-namespace.yaml").returncode == 0, 120)
        strictly = "--dry-run=server", "--validate=strict", "--warnings-as-errors"
        yield lambda path: run("apply", *strictly, "-f", path)
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_the_manifests_are_accepted(apply):
    for path in MANIFESTS, MANIFESTS / "secret.yaml.example":
        done = apply(path)
        assert done.returncode == 0, done.stderr
        assert "server dry run" in done.stdout
    for name in "api.yaml", "worker.yaml":
        assert f"image: nextlabel:{__version__}" in (MANIFESTS / name).read_text()


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [("readinessProbe", "readynessProbe", "unknown field"), ("[ALL]", "[]", "PodSecurity")],
)
def test_a_mistake_would_be_noticed(apply, tmp_path, right, wrong, complaint):
    (tmp_path / "api.yaml").write_text((MANIFESTS / "api.yaml").read_text().replace(right, wrong))
    done = apply(tmp_path / "api.yaml")
    assert (done.returncode, complaint in done.stderr) == (1, True)
