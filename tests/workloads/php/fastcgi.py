"""Asks a FastCGI server for a script again and again: fastcgi.py SOCKET SCRIPT [QUERY]."""

import socket
import struct
import sys


def record(kind, body=b""):
    return struct.pack(">BBHHH", 1, kind, 1, len(body), 0) + body


def pair(name, value):
    sizes = (struct.pack(">I", len(each) | 1 << 31) for each in (name, value))
    return b"".join(sizes) + name.encode() + value.encode()


settings = pair("SCRIPT_FILENAME", sys.argv[2]) + pair("REQUEST_METHOD", "GET")
settings += pair("QUERY_STRING", "".join(sys.argv[3:]))
request = record(1, struct.pack(">H6x", 1)) + record(4, settings) + record(4) + record(5)
while True:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(sys.argv[1])
        server.sendall(request)
        while server.recv(65536):
            pass
