import time

import pytest
from confluent_kafka import Consumer, KafkaError, Producer


def send(producer, *values):
    """Returns the error of each record, which is None if it was acknowledged."""
    errors = []
    for value in values:
        producer.produce("orders", value, on_delivery=lambda error, _: errors.append(error))
    assert producer.flush(60) == 0
    return errors


def receive(consumer, count):
    values = []
    deadline = time.monotonic() + 60
    while len(values) < count and time.monotonic() < deadline:
        message = consumer.poll(0.1)
        if message is not None:
            assert message.error() is None
            values.append(message.value().decode())
    return values


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_no_order_is_lost_when_the_leader_crashes(kafka, protocol):
    kafka.run("topic orders replicas=1,2,3 min.insync.replicas=2")
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "enable.idempotence": True})
    consumer = Consumer(
        {
            "bootstrap.servers": kafka.bootstrap,
            "group.id": "billing",
            "group.protocol": protocol,
            "auto.offset.reset": "earliest",
        }
    )
    consumer.subscribe(["orders"])
    assert send(producer, "a", "b") == [None, None]
    assert receive(consumer, 2) == ["a", "b"]

    kafka.run("crash leader=orders-0", "wait 30s")  # the wait takes milliseconds

    assert send(producer, "c", "d") == [None, None]
    assert receive(consumer, 2) == ["c", "d"]
    consumer.close()
    kafka.run("expect orders-0 leader=2 values=a,b,c,d", "expect consumer billing committed=4", "expect lost=0")


def test_acks_1_loses_an_order(kafka):
    kafka.run("topic orders replicas=1,2,3", "cut leader=orders-0")
    assert send(Producer({"bootstrap.servers": kafka.bootstrap, "acks": 1}), "paid") == [None]

    kafka.run("crash leader=orders-0", "wait 30s")

    assert kafka.state()["lost"] == 1


def test_the_application_hears_of_a_refusal(kafka):
    kafka.run("topic orders replicas=1,2,3", "inject produce error=TOPIC_AUTHORIZATION_FAILED")
    [error] = send(Producer({"bootstrap.servers": kafka.bootstrap}), "a")
    assert error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED


@pytest.mark.parametrize("kafka", [["--user", "billing=secret"]], indirect=True)
def test_the_application_logs_in(kafka):
    kafka.run("topic orders replicas=1,2,3", "acl billing allow=write topic=orders")
    login = {
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "SCRAM-SHA-512",
        "sasl.username": "billing",
        "sasl.password": "secret",
    }
    assert send(Producer({"bootstrap.servers": kafka.bootstrap, **login}), "a") == [None]
