import socket
from threading import Event, Thread
from types import SimpleNamespace

import pytest
import uvicorn
from playground.browsers import ChromiumWindow, User, firefox_window

from neuronkit.playground import card_view
from neuronkit.playground.questions import warm_kernels
from neuronkit.playground.server import create_app


@pytest.fixture(scope="package")
def address():
    """One server for all these tests, in this process so that they can watch it work."""
    warm_kernels()
    server = uvicorn.Server(uvicorn.Config(create_app(), log_config=None, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def endless_fits(monkeypatch):
    """Call it to make real fits repeat until they are cancelled. It tells when one has ended."""
    fit_table, seen = card_view.fit_table, SimpleNamespace(started=Event(), ended=Event())

    def fit_for_ever(*arguments, **options):
        seen.started.set()
        try:
            while True:
                fit_table(*arguments, **options)
        finally:
            seen.ended.set()

    def begin():
        monkeypatch.setattr(card_view, "fit_table", fit_for_ever)
        return seen

    return begin


@pytest.fixture(scope="package")
def firefox(program, tmp_path_factory):
    with firefox_window(program("firefox-esr"), tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def window(request):
    if request.param == "firefox":
        return request.getfixturevalue("firefox")
    return ChromiumWindow(request.getfixturevalue("browser"))


@pytest.fixture
def user(window, address, caplog):
    """Someone at the page, in each browser. An uncaught error there or in the server fails."""
    user = User(window, address)
    yield user
    assert user.run("errors") == []
    assert [record.exc_text for record in caplog.get_records("call") if record.exc_info] == []
