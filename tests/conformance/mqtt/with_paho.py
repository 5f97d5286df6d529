"""Runs one session of Paho's client against a broker, and prints what it saw as JSON."""

import json
import queue
import socket
import sys

from paho.mqtt import client as mqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

port, transport, level, user = int(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4]
is_v5 = level == mqtt.MQTTv5


def properties(kind, **values):
    if not is_v5:
        return None
    made = Properties(kind)
    for name, value in values.items():
        setattr(made, name, value)
    return made


class Client:
    def __init__(self, client_id, will=None):
        self.answers, self.messages = queue.Queue(), queue.Queue()
        self.paho = paho = mqtt.Client(
            mqtt.CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if is_v5 else False,
            protocol=level,
            transport=transport,
            reconnect_on_failure=False,
        )
        paho.ws_set_options("/ws")
        paho.username_pw_set(user, "guest")
        if will:
            paho.will_set(will, "lost", qos=1)
        paho.on_connect = lambda _c, _u, flags, *_: self.answers.put(flags.session_present)
        paho.on_subscribe = lambda _c, _u, _id, codes, _p: self.answers.put([code.value for code in codes])
        paho.on_publish = lambda _c, _u, _id, code, _p: self.answers.put(code.value)
        paho.on_disconnect = lambda *_: self.answers.put("closed")
        paho.on_message = lambda _c, _u, message: self.messages.put(message)
        session = {"clean_start": False, "properties": properties(PacketTypes.CONNECT, SessionExpiryInterval=60)}
        paho.connect("127.0.0.1", port, **(session if is_v5 else {}))
        paho.loop_start()
        self.is_resumed = self.answers.get(timeout=30)

    def ask(self, method, *args, **options):
        getattr(self.paho, method)(*args, **options)
        return self.answers.get(timeout=30)

    def next(self):
        message = self.messages.get(timeout=30)
        seen = [message.topic, message.payload.decode(), message.qos, bool(message.retain)]
        return seen + getattr(message.properties, "UserProperty", [])


seen = {}
sensor, display = Client("sensor", will="status/sensor"), Client("display")
sensor.ask("publish", "unit", "°C", qos=1, retain=True)
seen["granted"] = display.ask("subscribe", [("heat/+", 2), ("status/#", 1), ("unit", 0)])
seen["retained"] = display.next()
display.ask("disconnect")

labels = properties(PacketTypes.PUBLISH, UserProperty=[("b", "1"), ("a", "2"), ("b", "3")])
seen["acknowledged"] = sensor.ask("publish", "heat/attic", "31", qos=1, properties=labels)
display = Client("display")
seen["resumed"] = display.is_resumed
seen["kept"] = display.next()

link = sensor.paho.socket()
getattr(link, "_socket", link).shutdown(socket.SHUT_RDWR)
seen["will"] = display.next()
print(json.dumps(seen))
