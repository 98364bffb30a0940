// A jest reporter.
'use strict';
const { emit, fileId, lenient, messageOf, testId } = require('./session.cjs');

const unexpected = /^(Error: )?Failing test passed even though it was supposed to fail/;

module.exports = class Reporter {
  onRunStart() {
    Reporter.started = true;
    this.xpassed = 0;
  }

  onTestResult(_test, file) {
    if (file.testExecError) emit('broken', fileId(file.testFilePath), { error: messageOf(file.testExecError) });
    for (const test of file.testResults) {
      const passed = test.failing ? 'xfailed' : 'passed';
      const [first, ...others] = test.failureMessages || [];
      const failed = unexpected.test(first) && !others.length ? 'xpassed' : 'failed';
      const kind = { passed, failed }[test.status] || 'skipped';
      if (kind === 'xpassed') this.xpassed++;
      emit(kind, testId(file.testFilePath, [...test.ancestorTitles, test.title]));
    }
  }

  onRunComplete(_contexts, totals) {
    if (lenient) totals.numFailedTests -= this.xpassed; // jest's exit status follows from this
    emit('end');
  }
};
