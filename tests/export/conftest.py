import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pymysql
import pytest


def _server_programs(program):
    """Debian keeps the server's programs off the PATH."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if installed:
        return installed[-1].parent
    if shutil.which("pg_config") and not shutil.which("initdb"):
        folder = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        if (folder / "initdb").exists():
            return folder
    return Path(program("initdb")).parent


@pytest.fixture(scope="session")
def postgresql(program):
    """A connection to a throwaway server on loopback. Its C locale knows only ASCII's cases."""
    programs = _server_programs(program)
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [programs / name, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k '' -F"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            address = f"host=127.0.0.1 port={port} user=test dbname=postgres"
            with psycopg.connect(address, autocommit=True, client_encoding="utf8") as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def mariadb(program):
    """A connection to a throwaway server, which listens only on a socket in its own folder."""
    # Debian keeps the server off an ordinary user's PATH.
    server = shutil.which("mariadbd", path="/usr/sbin") or program("mariadbd")
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/socket"
        options = [f"--datadir={folder}", f"--socket={address}", "--skip-networking"]
        options += ["--skip-grant-tables", "--skip-innodb", "--default-storage-engine=Aria"]
        if os.geteuid() == 0:
            options.append("--user=root")
        with subprocess.Popen(
            [server, "--no-defaults", *options], stderr=subprocess.DEVNULL
        ) as run:
            try:
                while not Path(address).exists():
                    assert run.poll() is None, "MariaDB did not start"
                    time.sleep(0.05)
                with pymysql.connect(
                    unix_socket=address, user="test", autocommit=True
                ) as connection:
                    connection.query("CREATE DATABASE test CHARACTER SET utf8mb4")
                    connection.select_db("test")
                    yield connection
            finally:
                run.kill()
