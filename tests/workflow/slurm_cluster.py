"""A private SLURM of one node, with the partitions `cpu` and `gpu` and a stand-in for a GPU. It needs root.

    python tests/workflow/slurm_cluster.py LEDGER COMMAND...

runs COMMAND against it, with no network, and leaves `scontrol`'s line for each job in the file LEDGER.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "mungekey", "unshare", "ip")
AVAILABLE = os.geteuid() == 0 and all(map(shutil.which, PROGRAMS))
# The daemons die with the process namespace, and neither /etc/slurm nor the machine's own ports are touched.
ISOLATED = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]


def configuration(home, host):
    settings = {
        "ClusterName": "miniature",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "AuthInfo": f"socket={home}/munge",
        "StateSaveLocation": home,
        "SlurmdSpoolDir": home,
        "SlurmctldPidFile": home / "controller",
        "SlurmdPidFile": home / "node",
        "SlurmUser": "root",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SchedulerParameters": "batch_sched_delay=0",
        "MinJobAge": 86_400,  # so that the ledger has every job
        "GresTypes": "gpu",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:1",
    }
    partitions = ["PartitionName=cpu Nodes=ALL Default=YES", "PartitionName=gpu Nodes=ALL"]
    return "\n".join([*(f"{key}={value}" for key, value in settings.items()), *partitions, ""])


def start(home):
    home.chmod(0o755)
    (home / "slurm.conf").write_text(configuration(home, socket.gethostname().partition(".")[0]))
    (home / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    munge = {"key-file": "key", "socket": "munge", "pid-file": "munged", "log-file": "munge.log", "seed-file": "seed"}
    for command in (
        ["ip", "link", "set", "lo", "up"],
        ["ip", "address", "add", "127.0.0.2/8", "dev", "lo"],  # name lookup wants a second address
        ["mount", "--bind", home, "/etc/slurm"],
        ["mungekey", "--keyfile", home / "key"],
        ["munged", *(f"--{option}={home / name}" for option, name in munge.items())],
        ["slurmctld"],
        ["slurmd"],
        ["timeout", "60", "sh", "-c", "until sinfo --noheader --states=idle 2>&1 | grep -q idle; do sleep 0.3; done"],
    ):
        subprocess.run(command, check=True)


def on_cluster(ledger, *command):
    """The command line that runs `command` there."""
    return [*ISOLATED, sys.executable, __file__, "inside", str(ledger), *map(str, command)]


def read_ledger(ledger):
    lines = [line for line in Path(ledger).read_text().splitlines() if line.startswith("JobId=")]
    return [dict(field.partition("=")[::2] for field in line.split()) for line in lines]


if __name__ == "__main__":
    if sys.argv[1] != "inside":
        os.execvp("unshare", on_cluster(*sys.argv[1:]))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        start(Path(folder))
        status = subprocess.call(sys.argv[3:])
        Path(sys.argv[2]).write_bytes(subprocess.check_output(["scontrol", "--oneliner", "show", "jobs"]))
    sys.exit(status)
