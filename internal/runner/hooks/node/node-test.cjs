// A node:test reporter. It prints nothing.
'use strict';
const path = require('path');
const { begin, emit, fileId, testId } = require('./session.cjs');

begin('node:test');

function outcome(passed, { skip, todo }) {
  if (skip !== undefined && skip !== false) return 'skipped';
  if (passed) return 'passed';
  return todo !== undefined && todo !== false ? 'xfailed' : 'failed';
}

module.exports = async function* (events) {
  const titles = [];
  let file; // of the top-level test: a subtest may be declared in a helper
  for await (const { type, data } of events) {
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
      emit(passed ? 'passed' : 'broken', fileId(file));
    } else if (data.details?.type !== 'suite') {
      emit(outcome(passed, data), id);
    } else if (!passed && data.details.error?.failureType !== 'subtestsFailed') {
      emit('broken', id);
    }
  }
  emit('end');
};
