// A node:test reporter. It prints nothing.
'use strict';
const path = require('path');
const { begin, emit, fileId, messageOf, testId } = require('./session.cjs');

begin('node:test');

function outcome(passed, { skip, todo }) {
  if (skip !== undefined && skip !== false) return 'skipped';
  if (passed) return 'passed';
  return todo !== undefined && todo !== false ? 'xfailed' : 'failed';
}

module.exports = async function* (events) {
  const titles = [];
  let file; // of the top-level test: a subtest may be declared in a helper
  const stderr = {}; // its end, by file: only there does a file say why it crashed
  for await (const { type, data } of events) {
    if (type === 'test:stderr') {
      const name = path.resolve(data.file || '');
      stderr[name] = `${stderr[name] || ''}\n${data.message}`.slice(-4000);
    }
    if (type === 'test:start') {
      titles.length = data.nesting;
      titles.push(data.name);
      if (data.nesting === 0) file = (data.file || data.name).replace(/^file:\/\//, '');
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const passed = type === 'test:pass';
    const id = testId(file, [...titles.slice(0, data.nesting), data.name]);
    if (data.nesting === 0 && path.resolve(data.name) === path.resolve(file)) {
      // The file itself is reported if it crashed, or if it is a plain script with no tests.
      emit(passed ? 'passed' : 'broken', fileId(file), { error: stderr[path.resolve(file)] });
    } else if (data.details?.type !== 'suite') {
      emit(outcome(passed, data), id);
    } else if (!passed && data.details.error?.failureType !== 'subtestsFailed') {
      emit('broken', id, { error: messageOf(data.details.error?.cause || data.details.error) });
    }
  }
  emit('end');
};
