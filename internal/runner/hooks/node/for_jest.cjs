'use strict';
const Module = require('module');
const path = require('path');

// Jest's reporters are extended once its configuration is read: a flag would replace them.
module.exports = (wanted) => {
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
};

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
