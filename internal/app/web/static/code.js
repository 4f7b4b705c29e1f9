// The editor component. The engine finds its mistakes and completions, so the page has no parser of its own.

import { post } from './api.js';
import {
  Decoration, EditorView, MatchDecorator, ViewPlugin, acceptCompletion, autocompletion, defaultKeymap, history, historyKeymap, keymap, lineNumbers, lintGutter, linter,
  moveCompletionSelection,
} from './vendor/codemirror.js';

/** @import {CompletionContext} from '@codemirror/autocomplete' */
/** @import {Diagnostic} from '@codemirror/lint' */
/** @import {Problem} from './types.js' */

/**
 * @param {EditorView} view
 * @returns {Promise<Diagnostic[]>}
 */
async function check({ state: { doc } }) {
  /** @type {{warnings: Problem[]} | {mistakes: Problem[]}} */
  const answer = await post('api/check', { text: doc.toString() });
  return ('mistakes' in answer ? answer.mistakes : answer.warnings).map(({ line, text }) => {
    const { from, to } = doc.line(Math.min(line || doc.lines, doc.lines));
    return { from, to, message: text, severity: 'mistakes' in answer ? 'error' : 'warning' };
  });
}

/** @param {CompletionContext} context */
async function complete({ state: { doc }, pos, explicit }) {
  const { from } = doc.lineAt(pos), line = doc.sliceString(from, pos), typed = /\S*$/.exec(line)?.[0] ?? '';
  if (!typed && !explicit) return null;
  /** @type {{words: string[]} | {mistakes: Problem[]}} */
  const answer = await post('api/complete', { text: doc.sliceString(0, from), line });
  const words = 'words' in answer ? answer.words.filter(word => word !== typed) : [];
  return { from: pos - typed.length, options: words.map(label => ({ label })), filter: false };
}

/**
 * No completion is selected at first, so that Enter ends the line. Tab then takes the first.
 * @param {EditorView} view
 */
const accept = view => acceptCompletion(view) || moveCompletionSelection(true)(view) && acceptCompletion(view);

/** Left to replace a selection itself, Chromium writes inline styles, which the page's policy refuses. */
const replacing = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== 'insertText' || !data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

const comments = new MatchDecorator({ regexp: /^\s*#.*/g, decoration: Decoration.mark({ class: 'comment' }) });
const softComments = ViewPlugin.define(view => ({
  marks: comments.createDeco(view),
  /** @param {import('@codemirror/view').ViewUpdate} update */
  update(update) { this.marks = comments.updateDeco(update, this.marks); },
}), { decorations: plugin => plugin.marks });

const theme = EditorView.theme({
  '&': { height: '100%' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)' },
  '.cm-content': { caretColor: 'var(--ink)' },
  '.cm-gutters': { background: 'var(--well)', color: 'var(--soft)', border: 'none' },
  '.cm-gutter-lint': { width: '1.1em' },
  '.cm-gutter-lint .cm-gutterElement': { padding: '.2em 0' },
  '.cm-tooltip': { background: 'var(--paper)', color: 'var(--ink)', border: '1px solid var(--edge)', maxWidth: 'min(30rem, 90vw)' },
  '.cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--blue)', color: 'var(--paper)' },
  '.comment': { color: 'var(--soft)' },
});

/**
 * Makes an editor in a shadow tree, where its styles need no leave from the page's content security policy.
 * @param {HTMLElement} host
 * @param {{typed: (text: string) => void, run: () => void}} on
 */
export function createEditor(host, { typed, run }) {
  const root = host.attachShadow({ mode: 'open' });
  /** @param {string} doc */
  const create = doc => new EditorView({
    doc, root, parent: root,
    extensions: [
      lineNumbers(), history(), softComments, replacing, theme, EditorView.lineWrapping,
      linter(check, { delay: 400 }), lintGutter(), autocompletion({ override: [complete], icons: false, selectOnOpen: false }),
      keymap.of([{ key: 'Mod-Enter', run: () => (run(), true) }, { key: 'Tab', run: accept }, ...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ id: 'editor', 'aria-label': 'Scenario text' }),
      EditorView.updateListener.of(update => update.docChanged && typed(update.state.doc.toString())),
    ],
  });
  let view = create('');
  return {
    focus: () => view.focus(),
    /**
     * Starts afresh, so that undoing in the editor cannot bring another document back.
     * @param {string} text
     */
    open(text) {
      view.destroy();
      view = create(text);
    },
    /**
     * Changes only the part that differs, so that the cursor stays.
     * @param {string} text
     */
    set(text) {
      const old = view.state.doc.toString(), most = Math.min(old.length, text.length);
      if (old === text) return;
      let from = 0, tail = 0;
      while (from < most && old[from] === text[from]) from++;
      while (from + tail < most && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
      view.dispatch({ changes: { from, to: old.length - tail, insert: text.slice(from, text.length - tail) } });
    },
  };
}
