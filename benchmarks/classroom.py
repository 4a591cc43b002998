"""Many visitors on one loopback server. Each sends what a browser would, over the same two sockets.

Thirty real browsers would need more cores than the server that they are meant to measure.
"""

import asyncio
import json
import random
import re
import tempfile
import time
import urllib.request
from contextlib import asynccontextmanager
from functools import partial

import numpy as np
import pandas as pd
import psutil
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.browser import write_points
from dbscan_explorer.tables import table_from_frame, to_xlsx
from tests.browser.driver import Visitor, chromium, running_app

_ROWS = {"penguins": 342, "world_cities": 34_006, "three_groups": 18, "height_weight": 9}


class Student:
    def __init__(self, page_socket, panel_socket, query):
        self.page_socket, self.panel_socket, self.query = page_socket, panel_socket, query
        self.request = {"client": "student", "request": {"sizes": {"scatter": [660, 520]}, "zooms": {}}}
        self.components, self.errors, self.last_event, self.poll = {}, 0, 0, 0.0
        self.page_run, self.session, self.widgets = None, "", {}

    async def run_page(self, *widgets):
        if self.page_run not in (None, asyncio.current_task()):
            await self.page_run
        message = BackMsg(rerun_script={"widget_states": {"widgets": widgets}})
        message.rerun_script.query_string = self.query
        await self.page_socket.send(message.SerializeToString())
        while not (message := ForwardMsg.FromString(await self.page_socket.recv())).HasField(
            "script_finished"
        ):
            element = message.delta.new_element
            self.errors += element.HasField("exception")
            self.session = message.new_session.initialize.session_id or self.session
            if (kind := element.WhichOneof("type")) in ("button_group", "file_uploader"):
                self.widgets.setdefault(kind, getattr(element, kind).id)
            if element.bidi_component.component_name == "panel":
                self.request["token"] = json.loads(element.bidi_component.json)["token"]

    async def ask(self, *events):
        await self.panel_socket.send(json.dumps(self.request | {"events": events}))
        reply = json.loads(await self.panel_socket.recv())
        # A reply names every component, and holds only what changed in it.
        old, changes = self.components, reply["components"].items()
        self.components = {name: old.get(name, {}) | (change or {}) for name, change in changes}
        self.errors += "fault" in self.components
        delay = 100 if reply["refresh"] else reply["poll"]
        self.poll = np.inf if delay is None else time.perf_counter() + delay / 1000
        if reply["refresh"] and (self.page_run is None or self.page_run.done()):
            self.page_run = asyncio.create_task(self.run_page())

    async def rest(self, until):
        """Asks again whenever the server has said to."""
        while self.poll < until:
            await asyncio.sleep(self.poll - time.perf_counter())
            await self.ask()

    async def move(self, position):
        """Clicks on the slider, and waits for the picture that belongs to the new ε."""
        self.last_event += 1
        before, event = (
            self.status,
            {"id": self.last_event, "component": "epsilon", "kind": "slide", "value": position},
        )
        while self.status == before:
            await self.ask(event)

    async def upload(self, url, data):
        """Sends a file, and waits until it has been read and clustered."""
        await self.run_page({"id": self.widgets["button_group"], "string_array_value": {"data": ["Upload"]}})
        body = (
            b'--end\r\nContent-Disposition: form-data; name="file"; filename="big"\r\n\r\n%b\r\n--end--\r\n'
        )
        kind = {"Content-Type": "multipart/form-data; boundary=end"}
        address = f"{url}/_stcore/upload_file/{self.session}/big"
        request = urllib.request.Request(address, body % data, kind, method="PUT")
        await asyncio.to_thread(urllib.request.build_opener(urllib.request.ProxyHandler({})).open, request)
        files = {"uploaded_file_info": [{"file_id": "big", "name": "big"}]}
        before = self.rows
        await self.run_page({"id": self.widgets["file_uploader"], "file_uploader_state_value": files})
        while "noise" not in self.status or self.rows == before:
            await asyncio.sleep(0.2)
            await self.ask()

    @property
    def status(self):
        return self.components.get("status", {}).get("text", "")

    @property
    def rows(self):
        """The status counts the noise, and the legend the other rows."""
        legend = [each["text"] for name, each in self.components.items() if name.startswith("legend-")]
        counts = re.findall(r"([\d,]+) (?:core|border|assigned|noise)", " ".join([self.status, *legend]))
        return sum(int(count.replace(",", "")) for count in counts)


@asynccontextmanager
async def student(url, query, patient=True):
    connect = partial(websockets.connect, max_size=None, proxy=None, compression=None)
    address = url.replace("http", "ws")
    async with (
        connect(f"{address}/_stcore/stream", subprotocols=["streamlit"]) as page_socket,
        connect(f"{address}/explorer/panel") as panel_socket,
    ):
        visitor = Student(page_socket, panel_socket, query)
        await visitor.run_page()
        await visitor.ask()
        while patient and "noise" not in visitor.status:
            await asyncio.sleep(0.05)
            await visitor.ask()
        if patient:
            await visitor.rest(np.inf)
        yield visitor
        if visitor.page_run:
            await visitor.page_run


async def _lesson(url, visitors, seconds, big_job):
    waits, faults, seated = [], [], asyncio.Barrier(visitors + 1)

    async def attend(seat):
        name, rng = list(_ROWS)[seat % len(_ROWS)], random.Random(seat)
        async with student(url, f"v=1&sample={name}") as visitor:
            await seated.wait()
            first = time.perf_counter() + rng.random()
            for second, position in enumerate(rng.sample(range(40, 360), seconds)):
                await visitor.rest(first + second)
                await asyncio.sleep(first + second - time.perf_counter())
                await visitor.move(position)
                # From when the move was due, so that a backlog counts.
                waits.append(time.perf_counter() - first - second)
                faults.append(visitor.rows != _ROWS[name] or visitor.errors > 0)

    async def work_hard():
        await seated.wait()
        if big_job:
            await big_job(url)

    await asyncio.wait_for(asyncio.gather(work_hard(), *map(attend, range(visitors))), 300)
    return np.array(waits), sum(faults)


async def _million_rows(url):
    async with student(url, "v=1&shape=moons&size=1000000"):
        pass


async def _upload_workbook(data, url):
    async with student(url, "v=1&sample=penguins") as visitor:
        start = time.perf_counter()
        await visitor.upload(url, data)
        print(
            f"The workbook's {visitor.rows:,} rows were clustered after {time.perf_counter() - start:.1f} s"
        )


def _workbook(rows=400_000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["x", "y"])
    frame = frame.assign(**{name: rng.choice(list("pqrstuvw"), rows) for name in "abc"})
    return to_xlsx(table_from_frame(frame, "big"), {})


def classroom(visitors=30, seconds=15):
    """Each visitor moves ε once a second on a sample; then again, while one more brings large data."""
    data = _workbook()
    big_jobs = {
        "": None,
        " and a 1M-row job": _million_rows,
        f" and a {len(data) / 1e6:.0f} MB workbook": partial(_upload_workbook, data),
    }
    with running_app(env={"STREAMLIT_SERVER_ENABLE_XSRF_PROTECTION": "false"}) as server:
        for title, big_job in big_jobs.items():
            waits, faults = asyncio.run(_lesson(server.url, visitors, seconds, big_job))
            median, most, worst = np.quantile(waits, [0.5, 0.95, 1])
            print(
                f"{visitors} visitors{title}: median {median:.3f} s, 95% within "
                f"{most:.3f} s (target 0.025), worst {worst:.2f} s; {faults} errors or strangers' counts"
            )


async def _visits(url, count):
    for _ in range(count):
        async with student(url, "v=1&sample=three_groups", patient=False):
            pass
    await asyncio.sleep(1)


def descriptors(visits=1_000):
    """The server's open files and its memory, before and after many visits."""
    with running_app() as server:
        for count in (1, visits):
            asyncio.run(_visits(server.url, count))
            open_files = psutil.Process(server.process.pid).num_fds()
            print(f"after {count:,}: {open_files} descriptors, {_megabytes(server):.0f} MB")


def _megabytes(server):
    return psutil.Process(server.process.pid).memory_info().rss / 2**20


async def _many_moves(server, moves):
    sizes = []
    async with student(server.url, "v=1&sample=world_cities") as visitor:
        for move in range(moves):
            await visitor.move(50 + move * 7 % 300)
            if (move + 1) % (moves // 5) == 0:
                sizes.append(f"{_megabytes(server):.0f}")
    return sizes


def memory(moves=5_000, uploads=50):
    """The server's memory in MB, after each fifth of the work."""
    with running_app() as server, tempfile.TemporaryDirectory() as folder:
        print(f"{moves:,} moves of ε on the world cities:", *asyncio.run(_many_moves(server, moves)))
        with chromium() as browser:
            visitor, sizes = Visitor(browser, server.url), []
            for upload in range(uploads):
                _upload(visitor, write_points(folder, 100_000 + upload))
                if (upload + 1) % (uploads // 5) == 0:
                    sizes.append(f"{_megabytes(server):.0f}")
            print(f"{uploads} uploads of 100,000 rows:", *sizes)
            _upload(visitor, write_points(folder, 2_000_000))
            holding = _megabytes(server)
            visitor.close()
            time.sleep(65)
            print(
                f"with 2M rows open: {holding:.0f}; a minute after the tab closed: {_megabytes(server):.0f}"
            )


def _upload(visitor, path):
    visitor.upload(path)
    visitor.page.get_by_text(f"{path.name}:").wait_for()
    visitor.sees("at every ε", "counts")
    visitor.rests()
