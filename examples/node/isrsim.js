// A Kafka cluster that a test can break. Copy this file into your project.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/**
 * @typedef {object} Cluster
 * @property {string[]} brokers The addresses for a client.
 * @property {(...commands: string[]) => Promise<string>} run Runs commands of the scenario language, and returns what they print.
 * @property {() => Promise<Record<string, unknown>>} state Returns the partitions, and what has become of the records.
 * @property {() => Promise<void>} close Ends the cluster.
 */

/**
 * Starts three brokers on free ports. They end when their input does, even if the test is killed.
 * @param {...string} flags More flags for "isrsim serve".
 * @returns {Promise<Cluster>}
 */
export async function startKafka(...flags) {
  const args = ['serve', '--listen', '127.0.0.1:0', '--control', '127.0.0.1:0', ...flags];
  const server = spawn(process.env.ISRSIM ?? 'isrsim', args, { stdio: ['pipe', 'pipe', 'inherit'] });
  await once(server, 'spawn');
  const ended = once(server, 'exit');
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const address = async () => {
    const { done, value } = await lines.next();
    if (done) throw new Error('isrsim did not start: its reason is on standard error');
    return value.split(' ')[1];
  };
  const control = await address();
  const brokers = (await address()).split(',');

  return {
    brokers,
    async run(...commands) {
      const response = await fetch(`${control}/commands`, { method: 'POST', body: commands.join('\n') });
      const { ok, output, error } = /** @type {{ok: boolean, output: string, error: string}} */ (await response.json());
      if (!ok) throw new Error(`isrsim: ${error}`);
      return output;
    },
    state: async () => /** @type {Record<string, unknown>} */ (await (await fetch(`${control}/state`)).json()),
    async close() {
      server.stdin.end();
      await ended;
    },
  };
}
