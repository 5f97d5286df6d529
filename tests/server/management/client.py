"""Drives the management API with AMQPStorm, reads /metrics with Prometheus's parser, and prints what it saw."""

import json
import sys

import requests
from amqpstorm.management import ApiError, ManagementApi
from prometheus_client.parser import text_string_to_metric_families

url, odd_name = sys.argv[1:]
admin = ManagementApi(url, "guest", "guest")
admin.virtual_host.create("shop")
admin.user.create("ann", "secret", tags="management")
admin.user.set_permission("ann", "shop", configure_regex=".*", write_regex=".*", read_regex=".*")

ann = ManagementApi(url, "ann", "secret")
ann.exchange.declare("events", exchange_type="topic", virtual_host="shop")
for name in ["orders", "spare", odd_name]:
    ann.queue.declare(name, virtual_host="shop", durable=True)
ann.queue.bind("orders", "events", "order.*", virtual_host="shop")

seen = {
    "alive": ann.aliveness_test("shop"),
    "node": admin.healthchecks.get(admin.overview()["contexts"][0]["node"]),
    "published": ann.basic.publish("hello", "order.new", exchange="events", virtual_host="shop"),
    "got": [message.body for message in ann.basic.get("orders", virtual_host="shop", requeue=True)],
    "pages": sorted(queue["name"] for queue in ann.queue.list("shop", page_size=2)),
}

metrics = requests.get(f"{url}/metrics", auth=("guest", "guest"), timeout=30).text
families = {family.name: family for family in text_string_to_metric_families(metrics)}
seen["depths"] = {sample.labels["queue"]: sample.value for sample in families["rabbitmq_queue_messages"].samples}

ann.queue.unbind("orders", "events", "order.*", virtual_host="shop")
seen["bindings"] = [binding["source"] for binding in ann.queue.bindings("orders", virtual_host="shop")]
ann.queue.purge("orders", virtual_host="shop")
seen["purged"] = ann.queue.get("orders", virtual_host="shop")["messages"]
try:
    ann.user.list()
except ApiError as error:
    seen["refusal"] = error.error_code

admin.user.delete(["ann"])
admin.virtual_host.delete("shop")
print(json.dumps(seen))
