'use strict';
const Module = require('module');

// Listens to the runner's own events: a reporter would replace the project's.
module.exports = (wanted) => {
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (/(^|\/)runner(\.c?js)?$/.test(request) && loaded?.constants?.EVENT_TEST_PASS && wanted()) {
      Module._load = load;
      listen(loaded.prototype, wanted);
    }
    return loaded;
  };
};

function listen(prototype, wanted) {
  const { emit } = prototype;
  let session, outermost;
  prototype.emit = function (event, test, error) {
    if (event === 'start' && wanted()) {
      outermost = this;
      session = require('./session.cjs');
      session.begin('mocha');
    }
    if (this === outermost) report(session, event, test, error);
    return emit.apply(this, arguments);
  };
}

function report(session, event, test, error) {
  const kind = { pass: 'passed', fail: 'failed', pending: 'skipped' }[event];
  if (event === 'end') session.emit('end');
  if (!kind) return;
  const id = session.testId(test.file || test.parent?.file || '.', test.titlePath());
  if (test.type === 'hook') session.emit('broken', id, { error: session.messageOf(error) });
  else session.emit(kind, id);
}
