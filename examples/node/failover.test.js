import assert from 'node:assert/strict';
import { test } from 'node:test';

import kafkajs from 'kafkajs';

import { startKafka } from './isrsim.js';

const { Kafka, Partitioners, logLevel } = kafkajs;
const topic = 'orders';

// connect returns a cluster with the topic, a producer and a consumer. All end with the test.
async function connect(t, flags = [], config = {}) {
  const cluster = await startKafka(...flags);
  const kafka = new Kafka({ brokers: cluster.brokers, logLevel: logLevel.NOTHING, ...config });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 100 });
  t.after(async () => {
    await Promise.all([producer.disconnect(), consumer.disconnect()]);
    await cluster.close();
  });
  await cluster.run(`topic ${topic} replicas=1,2,3 min.insync.replicas=2`);
  await producer.connect();
  return { cluster, producer, consumer };
}

test('no order is lost when the leader crashes', { timeout: 90_000 }, async t => {
  const { cluster, producer, consumer } = await connect(t);
  await producer.send({ topic, messages: [{ value: 'a' }, { value: 'b' }] });

  await cluster.run('crash leader=orders-0', 'wait 30s'); // the wait takes milliseconds

  await producer.send({ topic, messages: [{ value: 'c' }] });
  await consumer.subscribe({ topic, fromBeginning: true });
  const received = [];
  await new Promise((resolve, reject) => {
    const eachMessage = async ({ message }) => {
      if (received.push(message.value.toString()) === 3) resolve();
    };
    consumer.run({ eachMessage }).catch(reject);
  });
  assert.deepEqual(received, ['a', 'b', 'c']);
  await cluster.run('expect orders-0 leader=2', 'expect lost=0');
});

test('acks=1 loses an order', { timeout: 90_000 }, async t => {
  const { cluster, producer } = await connect(t);
  await cluster.run('cut leader=orders-0');
  await producer.send({ topic, acks: 1, messages: [{ value: 'paid' }] });

  await cluster.run('crash leader=orders-0', 'wait 30s');

  assert.equal((await cluster.state()).lost, 1);
});

test('the application hears that it may not write', { timeout: 90_000 }, async t => {
  const { producer } = await connect(t, ['--user', 'billing=secret', '--acl', 'billing allow=read topic=orders'], {
    sasl: { mechanism: 'scram-sha-512', username: 'billing', password: 'secret' },
  });
  await assert.rejects(producer.send({ topic, messages: [{ value: 'a' }] }), { type: 'TOPIC_AUTHORIZATION_FAILED' });
});
