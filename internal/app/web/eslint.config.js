import js from '@eslint/js';
import globals from 'globals';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'setHTMLUnsafe', 'write']
  .map(property => ({ property, message: 'Text must stay text: use dom.js.' }));

export default [
  { ignores: ['static/vendor'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-var': 'error', 'no-eval': 'error', 'no-implied-eval': 'error' } },
  { files: ['static/*.js'], languageOptions: { globals: globals.browser }, rules: { 'no-restricted-properties': ['error', ...markup] } },
  { files: ['browser/*.js', 'codemirror/*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
