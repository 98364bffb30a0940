// A jest reporter.
'use strict';
const { emit, fileId, testId } = require('./session.cjs');

module.exports = class Reporter {
  onRunStart() {
    Reporter.started = true;
  }

  onTestResult(_test, file) {
    if (file.testExecError) emit('broken', fileId(file.testFilePath));
    for (const test of file.testResults) {
      const passed = test.failing ? 'xfailed' : 'passed';
      const kind = { passed, failed: 'failed' }[test.status] || 'skipped';
      emit(kind, testId(file.testFilePath, [...test.ancestorTitles, test.title]));
    }
  }

  onRunComplete() {
    emit('end');
  }
};
