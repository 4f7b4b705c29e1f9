// Shows a challenge's goal, and has the engine judge the document as the answer.

import { post } from './api.js';
import { button, html, part, setText } from './dom.js';
import { report } from './viewer.js';

/** @import {Problem, Verdict} from './types.js' */
/** @import {Workshop} from './workshop.js' */

/**
 * @param {string} label
 * @param {() => unknown} act
 */
function offer(label, act) {
  const pressed = html('button', {}, label);
  pressed.onclick = act;
  return pressed;
}

/**
 * @param {Workshop} workshop
 * @param {Verdict} verdict
 */
function tell(workshop, { won, findings, sequel }) {
  const { catalog: { challenges = [] }, doc } = workshop;
  const next = challenges.at(challenges.findIndex(entry => entry.name === doc.show?.challenge?.name) + 1);
  workshop.viewer.panel.present(html('div', { id: 'verdict' },
    html('h2', { class: won ? 'won' : 'harm' }, won ? 'You have won' : 'Not yet'),
    html('ul', {}, ...findings.map(({ met, text, scenario }) => html('li', {},
      html('span', { class: met ? 'won' : 'harm', role: 'img', 'aria-label': met ? 'Met' : 'Not met' }, met ? '✓' : '✕'),
      html('span', {}, text, !!scenario && offer('Watch it', () => workshop.openText('the-judges-run', scenario)))))),
    won && next && offer(`Next: ${next.title}`, () => workshop.navigation.go({ route: `challenge/${next.name}`, text: sequel }))));
}

/** @param {Workshop} workshop */
export function wireChallenge(workshop) {
  const { doc } = workshop, judge = button('judge');
  doc.addEventListener('change', () => {
    const challenge = doc.show?.challenge;
    part('challenge').hidden = !challenge;
    setText(part('goal'), challenge?.goal ?? '');
    setText(part('rules'), challenge?.rules ?? '');
  });
  judge.onclick = async () => {
    if (!await workshop.run()) return;
    // In turn, so that the verdict is never shown beside another text than the one that it is about.
    await workshop.inTurn(async () => {
      workshop.viewer.panel.present(html('p', { class: 'future' }, 'The judge is trying your answer…'));
      /** @type {Verdict | {mistakes: Problem[]}} */
      const answer = await post('api/judge', { text: doc.show?.text });
      if (!('mistakes' in answer)) return tell(workshop, answer);
      workshop.viewer.panel.present(html('p', {}, 'The judge gave no verdict.'));
      return report(answer.mistakes);
    });
  };
}
