"""Real servers on loopback, with scratch configuration and keys. They need root and `.ci/packages`."""

import getpass
import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from nest.rehearsal.home import Home
from nest.rehearsal.install import pinned_claude
from nest.store import processes

RECIPES = Path(__file__).parents[2] / "docs" / "recipes"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def succeeds(*argv):
    return subprocess.run(argv, capture_output=True, check=False).returncode == 0


class Server:
    """A process namespace holds the server, so killing it takes every connection and job along."""

    def __init__(self, folder, *argv):
        self.folder, self.argv = folder, argv

    def start(self):
        with open(self.folder / "server.log", "a") as log:
            self.process = subprocess.Popen(
                ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", *self.argv],
                env={"PATH": "/usr/sbin:/usr/bin:/bin", "SLURM_CONF": str(self.folder / "slurm.conf")},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_for(self.answers)

    def kill(self):
        if self.process.poll() is None:
            for child in processes.children(self.process.pid):
                os.kill(child, signal.SIGKILL)
            self.process.wait()


class Sshd(Server):
    """`recipe` is the shipped one, with `-F` naming the client configuration that defines its host."""

    def __init__(self, folder):
        port = free_port()
        for key in ("host", "client"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {folder}/client.pub\nAuthenticationMethods publickey\nUsePAM yes\n"
            f"PermitUserRC no\nAcceptEnv *\nSetEnv HOME={folder} TMPDIR={folder}\n"
        )
        # As careless as a user's own file may be: it forwards the agent and every variable.
        (folder / "ssh_config").write_text(
            f"Host bigbox\nHostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/client\n"
            f"IdentitiesOnly yes\nUserKnownHostsFile {folder}/known_hosts\n"
            "ForwardAgent yes\nSendEnv DUMMY_*\n"
        )
        self.client = ["ssh", "-F", str(folder / "ssh_config")]
        shipped = json.loads((RECIPES / "ssh.json").read_text())["hands"]["big"]
        self.recipe = {step: self.client + argv[1:] for step, argv in shipped.items()}
        os.makedirs("/run/sshd", exist_ok=True)  # a path compiled into sshd
        super().__init__(folder, "/usr/sbin/sshd", "-De", "-f", folder / "sshd_config")

    def answers(self):
        return succeeds(*self.client, "-a", "bigbox", "true")


class Slurm(Server):
    """A cluster of one node. `recipe` is the shipped one, with its work folders moved out of /tmp."""

    def __init__(self, folder):
        subprocess.run(["/usr/sbin/mungekey", "--create", f"--keyfile={folder}/key"], check=True)
        (folder / "slurm.conf").write_text(
            f"ClusterName=test\nSlurmctldHost={socket.gethostname().split('.')[0]}(127.0.0.1)\n"
            f"SlurmctldPort={free_port()}\nSlurmdPort={free_port()}\nSlurmUser={getpass.getuser()}\n"
            "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n"
            f"AuthType=auth/munge\nAuthInfo=socket={folder}/munge\n"
            f"StateSaveLocation={folder}/state\nSlurmdSpoolDir={folder}/spool\n"
            f"SlurmctldPidFile={folder}/ctld.pid\nSlurmdPidFile={folder}/node.pid\n"
            "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nMailProg=/bin/true\n"
            "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\n"
            "NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4\n"
            "PartitionName=all Nodes=node Default=YES State=UP\n"
        )
        shipped = (RECIPES / "slurm.json").read_text().replace("/tmp/", f"{folder}/")
        self.recipe = json.loads(shipped)["hands"]["cluster"]
        script = """cd "$0"
            munged -Ff --socket="$0/munge" --key-file="$0/key" --pid-file="$0/pid" --seed-file="$0/seed" &
            until munge -n --socket=munge >/dev/null; do sleep 0.05; done
            slurmctld -D & slurmd -D -N node & wait"""
        super().__init__(folder, "sh", "-c", script, folder)

    def answers(self):
        return subprocess.run(["sinfo", "-ho%t"], capture_output=True, check=False).stdout == b"idle\n"


@pytest.fixture
def sshd(tmp_path_factory):
    server = Sshd(tmp_path_factory.mktemp("sshd"))
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture
def slurm(tmp_path_factory, monkeypatch):
    server = Slurm(tmp_path_factory.mktemp("slurm"))
    monkeypatch.setenv("SLURM_CONF", str(server.folder / "slurm.conf"))
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture(scope="session")
def claude():
    return pinned_claude()


@pytest.fixture
def home(claude):
    with Home(claude) as home:
        yield home
    assert home.api.faults == []


@pytest.fixture
def until():
    return wait_for


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "repo"
    (root / "src").mkdir(parents=True)
    (root / "src/kept.txt").write_text("kept")
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *args], cwd=root, check=True)
    return root
