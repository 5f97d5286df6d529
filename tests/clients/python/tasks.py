"""A Celery app. Run as a program, it calls its own tasks and prints the results as JSON."""

import json
import os

from celery import Celery

app = Celery("tasks", broker=os.environ["BROKER_URL"], backend="rpc://")
app.conf.task_acks_late = True


@app.task(name="add")
def add(one, other):
    return one + other


@app.task(name="flaky", bind=True)
def flaky(self):
    if self.request.retries < 2:
        raise self.retry(countdown=0)
    return self.request.retries


if __name__ == "__main__":
    results = {
        "chain": (add.s(1, 2) | add.s(4))().get(timeout=100),
        "retries": flaky.delay().get(timeout=100),
        "ping": app.control.ping(timeout=100, limit=1),
    }
    print(json.dumps(results))
