"""Threads that wait in various ways. The first argument chooses which."""

import concurrent.futures
import socket
import sys
import threading
import time

ledger = threading.Lock()


def compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def ask_backend(backend):
    backend.send(b"?")
    if not backend.recv(1):
        sys.exit()


# A request that is preempted may compute for too long, so the next ones make up for it.
owed = 0


def handle_request(backend):
    global owed
    start = time.monotonic()
    ask_backend(backend)
    answered = time.monotonic()
    owed += (answered - start) / 3
    compute(owed)
    owed -= time.monotonic() - answered


def update_ledger():
    with ledger:
        time.sleep(0.002)


def contend():
    while True:
        update_ledger()
        time.sleep(0.0001)


def stuck_in_call():
    ledger.acquire()


def main(mode):
    pool = concurrent.futures.ThreadPoolExecutor(8)
    list(pool.map(time.sleep, [0.05] * 8))
    if mode == "leak":
        ledger.acquire()
    for target in {"lock": [contend] * 4, "leak": [stuck_in_call] * 40}.get(mode, []):
        threading.Thread(target=target).start()
    print("ready", flush=True)
    backend = socket.socket(fileno=0) if mode == "handler" else time.sleep(3600)
    while True:
        handle_request(backend)


main(sys.argv[1])
