"""Uses the broker at BROKER_URL, and prints what it saw as JSON."""

import json
import os

import pika
from pika.exceptions import ChannelClosedByBroker, UnroutableError

seen = {}
with pika.BlockingConnection(pika.URLParameters(os.environ["BROKER_URL"])) as connection:
    channel = connection.channel()
    channel.confirm_delivery()
    channel.basic_qos(prefetch_count=1)

    method, properties, body = next(channel.consume("to-python"))
    seen["received"] = [body.decode(), properties.headers]
    channel.basic_ack(method.delivery_tag)
    channel.cancel()

    channel.queue_declare("from-python", durable=True, arguments={"x-queue-type": "quorum"})
    headers = {"nested": {"list": [1, "two", None]}, "large": 2**40}
    channel.basic_publish("", "from-python", "é" * 100_000, pika.BasicProperties(headers=headers))

    try:
        channel.basic_publish("", "nowhere", "lost", mandatory=True)
    except UnroutableError as error:
        seen["returned"] = error.messages[0].method.reply_code
    try:
        channel.queue_declare("from-python", durable=False)
    except ChannelClosedByBroker as error:
        seen["refused"] = error.reply_code

print(json.dumps(seen))
