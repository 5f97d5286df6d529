"""Uses each version of STOMP through stomp.py, and prints what it saw as JSON. Takes a port and a vhost."""

import json
import queue
import sys

import stomp

PORT, VHOST = int(sys.argv[1]), sys.argv[2]


class Inbox(stomp.ConnectionListener):
    def __init__(self):
        self.messages, self.errors = queue.Queue(), queue.Queue()

    def on_message(self, frame):
        self.messages.put(frame)

    def on_error(self, frame):
        self.errors.put(frame)


def session(version, connection_type):
    connection, inbox = connection_type([("127.0.0.1", PORT)], auto_decode=False), Inbox()
    connection.set_listener("inbox", inbox)
    connection.transport.vhost = VHOST
    connection.connect("guest", "guest", wait=True, headers={"host": VHOST})
    destination = f"/queue/{version}"
    connection.subscribe(destination, id="jobs", ack="client-individual", headers={"prefetch-count": 1})

    connection.send(destination, b"\x00\xff", persistent=True)
    for ending in (connection.abort, connection.commit):
        transaction = connection.begin()
        connection.send(destination, ending.__name__, transaction=transaction)
        ending(transaction)

    seen = []
    for _ in range(2):
        frame = inbox.messages.get(timeout=30)
        seen.append([frame.body.decode("latin-1"), frame.headers.get("persistent")])
        message_id = frame.headers["message-id"]
        connection.ack(*([message_id, "jobs"] if version == "1.1" else [message_id]))

    connection.send("/nowhere/at-all", "")
    seen.append(inbox.errors.get(timeout=30).headers["message"])
    connection.disconnect(receipt="bye")
    return seen


versions = {"1.0": stomp.Connection10, "1.1": stomp.Connection11, "1.2": stomp.Connection12}
print(json.dumps({version: session(version, each) for version, each in versions.items()}))
