// Loaded by every Node process of the command. Adds a reporter if the process is jest or vitest.
'use strict';
const fs = require('fs');
const Module = require('module');
const path = require('path');

const hooks = path.dirname(__dirname);

function wanted() {
  try {
    return fs.realpathSync(process.env.WINNOW_CAPTURE) === hooks;
  } catch {
    return false;
  }
}

// Jest's reporters are extended once its configuration is read: a flag would replace them.
function watchJest() {
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (request !== 'jest-config' || typeof loaded.readConfigs !== 'function') return loaded;
    const readConfigs = (argv, ...rest) => {
      if (!wanted()) return loaded.readConfigs(argv, ...rest);
      const session = require('./session.cjs');
      session.begin('jest');
      process.once('exit', () => require('./jest.cjs').started || session.emit('end'));
      const configs = loaded.readConfigs(narrowJest(argv, session), ...rest);
      return typeof configs.then === 'function' ? configs.then(addJestReporter) : addJestReporter(configs);
    };
    return new Proxy({}, { get: (_, key) => (key === 'readConfigs' ? readConfigs : loaded[key]) });
  };
}

function narrowJest(argv, session) {
  const selection = session.selection();
  if (!selection) return argv;
  const files = argv.runTestsByPath || argv.findRelatedTests ? argv._ : selection.files.map(session.escape);
  return { ...argv, _: files, testNamePattern: selection.pattern, passWithNoTests: true };
}

function addJestReporter(configs) {
  const { globalConfig } = configs;
  const reporters = [...(globalConfig.reporters || [['default', {}]]), [path.join(__dirname, 'jest.cjs'), {}]];
  return { ...configs, globalConfig: Object.freeze({ ...globalConfig, reporters }) };
}

function instrumentVitest() {
  const { argv } = process;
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
}

if (wanted()) {
  // The shim takes itself off PATH, but the scripts that npm runs need it.
  const shim = path.join(process.env.WINNOW_CAPTURE, 'bin', 'node');
  if (process.env.PATH && fs.existsSync(shim)) process.env.PATH = shim + path.delimiter + process.env.PATH;

  if (/(^|\/)vitest(\.mjs)?$/.test(process.argv[1] || '')) instrumentVitest();
  else watchJest();
}
