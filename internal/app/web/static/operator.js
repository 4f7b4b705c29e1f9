// Puts an operator's questions to what they paste of a real cluster. It keeps the paste in its field and nowhere else.

import { post } from './api.js';
import { button, html } from './dom.js';
import { ClusterMap } from './map.js';

/** @import {Problem} from './types.js' */

/**
 * @typedef {object} Answer
 * @property {string} headline
 * @property {'yes' | 'unsure' | 'no'} tone
 * @property {string} text what the command would print below the headline
 * @property {Parameters<ClusterMap['draw']>[0]} [map]
 * @property {string} [scenario]
 */

const example = `Topic: orders\tPartitionCount: 3\tReplicationFactor: 3\tConfigs: min.insync.replicas=2
\tTopic: orders\tPartition: 0\tLeader: 1\tReplicas: 1,2,3\tIsr: 1,2
\tTopic: orders\tPartition: 1\tLeader: 2\tReplicas: 2,3,1\tIsr: 2,3,1
\tTopic: orders\tPartition: 2\tLeader: 3\tReplicas: 3,1,2\tIsr: 3,1,2
Topic: audit\tPartitionCount: 1\tReplicationFactor: 1\tConfigs: min.insync.replicas=1
\tTopic: audit\tPartition: 0\tLeader: 2\tReplicas: 2\tIsr: 2
`;

const questions = {
  doctor: 'What is wrong now?',
  audit: 'What could go wrong?',
  stop: 'May these brokers stop?',
  lose: 'May these brokers lose their disks?',
  roll: 'How do I restart them all?',
};

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
const field = (label, control) => html('label', {}, html('span', {}, label), control);

/** @type {(name: string, placeholder: string) => HTMLInputElement} */
const input = (name, placeholder) => html('input', { name, placeholder, autocomplete: 'off', spellcheck: 'false' });

/** @param {(name: string, text: string) => unknown} openText opens a scenario in the page */
export function wireOperator(openText) {
  const text = html('textarea', { name: 'text', wrap: 'off', spellcheck: 'false', required: '', rows: 9 });
  const question = html('select', { name: 'question' }, ...Object.entries(questions).map(([value, label]) => html('option', { value }, label)));
  const brokers = input('brokers', '2,5 or rack=a'), brokersField = field('Brokers', brokers);
  const known = [
    field('Kafka', input('kafka', 'such as 3.9')),
    field('Metadata', html('select', { name: 'metadata' }, ...['', 'kraft', 'zookeeper'].map(value => html('option', { value }, value || 'not known')))),
    field('Brokers that are up', input('live-brokers', 'such as 1,2,4')),
    field('Size of a partition', input('size', 'such as 40GB')),
    field('Throttle a second', input('throttle', 'such as 50MB')),
    field('Writes a second', input('write-rate', 'such as 2MB')),
  ];
  const ask = html('button', { class: 'primary' }, 'Ask'), fill = html('button', { type: 'button' }, 'Try an example');
  const form = html('form', {},
    field('Paste the output of kafka-topics.sh --describe, and of any other of Kafka’s tools', text),
    html('details', {}, html('summary', {}, 'Add what the paste does not show'), html('div', { class: 'fields' }, ...known)),
    html('div', { class: 'fields' }, field('Question', question), brokersField, ask, fill));
  const result = html('section', { id: 'operator-answer', 'aria-live': 'polite' });
  const dialog = html('dialog', { id: 'operator-dialog', 'aria-labelledby': 'operator-title' },
    html('form', { method: 'dialog' }, html('button', {}, 'Close')),
    html('h2', { id: 'operator-title' }, 'Ask about your cluster'),
    html('p', {}, 'The cluster is rebuilt in the simulator, and the answer comes from trying it there. The paste is not stored.'),
    form, result);
  document.body.append(dialog);
  button('operator').onclick = () => {
    dialog.showModal();
    text.focus();
  };

  let edition = 0; // an answer stands only beside the form that it answers
  const changed = () => {
    edition++;
    brokers.required = ['stop', 'lose'].includes(question.value);
    brokers.disabled = brokersField.hidden = !brokers.required;
    fill.hidden = text.value !== '';
    result.replaceChildren();
  };
  form.oninput = changed;
  changed();
  fill.onclick = () => {
    text.value = example;
    changed();
    form.requestSubmit();
  };

  form.onsubmit = async event => {
    event.preventDefault();
    const asked = ++edition, { text, question, brokers, ...options } = Object.fromEntries(new FormData(form));
    result.replaceChildren(html('p', {}, 'Trying it…'));
    /** @type {Answer | {mistakes: Problem[]}} */
    const answer = await post('api/ask', { text, question, brokers, options });
    if (asked !== edition) return;
    result.replaceChildren(...'mistakes' in answer
      ? answer.mistakes.map(mistake => html('p', { class: 'mistake', role: 'alert' }, mistake.text))
      : tell(answer, scenario => {
        dialog.close();
        openText(String(question), scenario);
      }));
    result.scrollIntoView({ block: 'start' });
  };
}

/**
 * @param {Answer} answer
 * @param {(scenario: string) => void} watch
 */
function tell({ headline, tone, text, map, scenario }, watch) {
  /** @type {Element[]} */
  const parts = [html('h3', { class: tone }, headline), html('pre', { tabindex: 0 }, text)];
  if (scenario) {
    const open = html('button', {}, 'Watch it in the simulator');
    open.onclick = () => watch(scenario);
    parts.push(open);
  }
  if (map) {
    const drawing = new ClusterMap(() => {}, () => false);
    drawing.draw(map);
    parts.push(html('h3', {}, 'The cluster as pasted'), drawing.element);
  }
  return parts;
}
