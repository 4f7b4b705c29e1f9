// What the page uses of CodeMirror. npm run bundle builds static/vendor/codemirror.js from it.

export { acceptCompletion, autocompletion, moveCompletionSelection } from '@codemirror/autocomplete';
export { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
export { lintGutter, linter } from '@codemirror/lint';
export { Decoration, EditorView, MatchDecorator, ViewPlugin, keymap, lineNumbers } from '@codemirror/view';
