"""Showtell's window against a native llama-server at its defaults, on SmolVLM-500M."""

import base64
import csv
import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import time
import urllib.request
from collections import defaultdict
from dataclasses import replace

import measuring
from PySide6.QtWidgets import QApplication

from showtell import computer
from showtell.jobs import Job
from showtell.messages import Detail
from showtell.models import library
from showtell.ui import theme
from showtell.ui.window import Window
from support import driving, upstream

FOLLOW_UP = "What else do you notice in it?"
DESCRIBE = "Describe this picture in detail."
SHORT, LONG = 48, 128


class Server:
    def __init__(self, model, folder):
        # Copies, or the two would share mapped pages and halve each other's PSS.
        weights, projector = (shutil.copy(path, folder) for path in (model.path, model.projector))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.address = f"http://127.0.0.1:{port}"
        options = ["-m", weights, "--mmproj", projector, "-t", computer.threads(), "--port", port]
        self.process = subprocess.Popen(
            [upstream.llama_server(), *map(str, options)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while self.process.poll() is None:
            try:
                urllib.request.urlopen(f"{self.address}/health").close()
                break
            except OSError:
                time.sleep(0.2)

    def ask(self, photo, *texts, max_tokens=SHORT):
        """The reply, the seconds to its first token, and tokens a second."""
        url = (
            f"data:image/{photo.suffix[1:]};base64,{base64.b64encode(photo.read_bytes()).decode()}"
        )
        first = [
            {"type": "image_url", "image_url": {"url": url}},
            {"type": "text", "text": texts[0]},
        ]
        messages = [
            {"role": ("user", "assistant")[at % 2], "content": content}
            for at, content in enumerate([first, *texts[1:]])
        ]
        body = {"messages": messages, "stream": True, "temperature": 0, "max_tokens": max_tokens}
        request = urllib.request.Request(
            f"{self.address}/v1/chat/completions",
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        started, pieces, moments = time.perf_counter(), [], []
        with urllib.request.urlopen(request) as response:
            for line in response:
                delta = json.loads(line[6:])["choices"][0]["delta"] if b"{" in line else {}
                if delta.get("content"):
                    pieces.append(delta["content"])
                    moments.append(time.perf_counter())
        speed = (len(moments) - 1) / max(moments[-1] - moments[0], 1e-6)
        return "".join(pieces).strip(), moments[0] - started, speed


class App:
    def __init__(self, model, folder):
        self.model, self.folder, self.copies = model, folder, 0
        self.start()

    def start(self):
        self.window = Window()
        self.window.show()
        self.window.desk.workshop.engine.load(self.model.files, Job())

    def restart(self):
        chat_id = self.window.chat.chat.id
        driving.settle(self.window)
        self.window.close()
        self.window.deleteLater()
        self.start()
        self.window.open_chat(chat_id)
        driving.settle(self.window)

    def unseen(self, photo):
        """The same pixels under a new hash, so that no cache knows them."""
        self.copies += 1
        copy = self.folder / f"{self.copies}{photo.suffix}"
        copy.write_bytes(photo.read_bytes() + bytes(self.copies))
        return copy

    def ask(self, text, photo=None, detail=Detail.AUTO, typing_s=0, max_tokens=SHORT):
        """As the window shows them. The clock starts at the drop, or after `typing_s` at Send."""
        window, chat = self.window, self.window.chat
        driving.settle(window)
        if photo:
            window.open_chat(None)
            chat.composer.set_detail(detail)
        chat.chat.options = replace(chat.chat.options, temperature=0, max_tokens=max_tokens)
        started = time.perf_counter()
        if photo:
            driving.drop(window, driving.ASK, photo)
        if typing_s:
            driving.pause(typing_s)
            started = time.perf_counter()
        driving.send(window, text)
        driving.wait(lambda: chat.transcript.has_begun)
        first = time.perf_counter()
        driving.wait(lambda: not chat.replies.running)
        reply = driving.last_reply(window).message
        return (
            reply.text,
            first - started,
            (reply.tokens - 1) / max(time.perf_counter() - first, 1e-6),
        )


def measure(photo, questions, server, app, memories, times, right):
    question, seen = questions[0]["question"], app.unseen(photo)
    theirs, seconds, _ = server.ask(photo, question)
    times["server new"].append(seconds)
    times["auto"].append(app.ask(question, seen)[1])
    # Reading PSS walks the page tables, which would disturb the short measurements.
    for memory in memories:
        memory.paused = True
    times["server follow-up"].append(server.ask(photo, question, theirs, FOLLOW_UP)[1])
    times["follow-up"].append(app.ask(FOLLOW_UP)[1])
    app.restart()
    times["restart"].append(app.ask(FOLLOW_UP)[1])
    for row in questions:
        answers = server.ask(photo, row["question"])[0], app.ask(row["question"], seen)[0]
        right.append([bool(re.search(row["regex"], answer)) for answer in answers])
        print(f"  {right[-1]} {row['question']} {answers}")
    times["server speed"].append(server.ask(photo, DESCRIBE, max_tokens=LONG)[2])
    times["speed"].append(app.ask(DESCRIBE, seen, max_tokens=LONG)[2])
    times["attached"].append(app.ask(question, app.unseen(photo), typing_s=10)[1])
    for memory in memories:
        memory.paused = False
    seen = app.unseen(photo)
    times["full"].append(app.ask(question, seen, Detail.FULL)[1])
    # At Full the prompt is as long as the server's, so only these compare like with like.
    times["full follow-up"].append(app.ask(FOLLOW_UP)[1])
    times["full speed"].append(app.ask(DESCRIBE, seen, Detail.FULL, max_tokens=LONG)[2])
    print(photo.name, {name: round(values[-1], 2) for name, values in times.items()}, flush=True)


def full_only(photos, server, app):
    theirs, ours = [], []
    for photo in photos:
        theirs.append(server.ask(photo, DESCRIBE, max_tokens=1)[1])
        ours.append(app.ask(DESCRIBE, app.unseen(photo), Detail.FULL, max_tokens=8)[1])
        print(f"{photo.name}: {ours[-1]:.1f} s against {theirs[-1]:.1f} s", flush=True)
    measuring.verdict("New photo at Full, share of its time", sum(ours) / sum(theirs), at_most=1.05)


def main():
    given = measuring.arguments(__doc__, full="only a new photo at Full, on the first three photos")
    photos = given.samples / "photos"
    questions = defaultdict(list)
    with (photos / "questions.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            questions[row["file"]].append(row)
    _app = QApplication([])
    theme.apply()
    times, right = defaultdict(list), []
    with measuring.fresh_home("smolvlm-500m") as home:
        model = library.resolve("smolvlm-500m")
        server, app = Server(model, home), App(model, home)
        theirs = measuring.PeakMemory(server.process.pid, every_s=2)
        ours = measuring.PeakMemory(os.getpid(), without={server.process.pid}, every_s=2)
        try:
            if given.full:
                full_only([photos / name for name in questions][:3], server, app)
                return
            for name, rows in questions.items():
                measure(photos / name, rows, server, app, (theirs, ours), times, right)
        finally:
            app.window.close()
            server.process.kill()

    mean = {name: statistics.mean(values) for name, values in times.items()}
    print({name: round(value, 3) for name, value in mean.items()})
    print("Right: server {}, Showtell {}".format(*map(sum, zip(*right, strict=True))))
    print(f"Peak MB: server {theirs.stop():.0f}, Showtell {ours.stop():.0f}")
    new, verdict = mean["server new"], measuring.verdict
    verdict("New photo at Auto, times sooner", new / mean["auto"], at_least=4)
    verdict("Its right answers that Auto loses", right.count([True, False]), at_most=1)
    verdict("New photo at Full, share of its time", mean["full"] / new, at_most=1.05)
    verdict("Attached 10 s before Send, times sooner", new / mean["attached"], at_least=50)
    verdict(
        "Follow-up, share of its follow-up",
        mean["follow-up"] / mean["server follow-up"],
        at_most=1.2,
    )
    verdict("Follow-up after a restart, times sooner", new / mean["restart"], at_least=25)
    verdict(
        "Tokens a second, share of its own", mean["speed"] / mean["server speed"], at_least=0.95
    )
    verdict("Follow-up at Full", mean["full follow-up"] / mean["server follow-up"], at_most=1.2)
    verdict("Tokens a second at Full", mean["full speed"] / mean["server speed"], at_least=0.95)
    verdict("Peak memory, MB above its peak", ours.megabytes - theirs.megabytes, at_most=350)


if __name__ == "__main__":
    main()
