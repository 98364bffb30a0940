'use strict';
const path = require('path');

module.exports = () => {
  const { argv } = process;
  if (!/(^|\/)vitest(\.mjs)?$/.test(argv[1] || '')) return;
  if (argv.slice(2).some((arg) => /^(bench|list|init|-h|--help|-v|--version)$/.test(arg))) return;
  const session = require('./session.cjs');
  session.begin('vitest');
  const extra = [`--reporter=${path.join(__dirname, 'vitest.mjs')}`];
  if (!argv.some((arg) => /^--reporters?(=|$)/.test(arg))) extra.unshift('--reporter=default');
  const selection = session.selection();
  if (selection) {
    const filter = argv.findIndex((arg) => /^(-t|--testNamePattern|--test-name-pattern)(=|$)/.test(arg));
    if (filter > 0) argv.splice(filter, argv[filter].includes('=') ? 1 : 2);
    if (!argv.includes('--passWithNoTests')) extra.unshift('--passWithNoTests');
    extra.push(`--testNamePattern=${selection.pattern}`, ...selection.files);
  }
  argv.splice(argv.includes('--') ? argv.indexOf('--') : argv.length, 0, ...extra);
};
