// A vitest reporter. It reads the task tree, which every version keeps in the same form.
import { createRequire } from 'node:module';

const { emit: write, fileId, lenient, messageOf, testId } = createRequire(import.meta.url)('./session.cjs');
const kinds = new Set();

function emit(kind, ...rest) {
  kinds.add(kind);
  write(kind, ...rest);
}

function report(file, task, titles) {
  const state = task.result?.state;
  const errors = task.result?.errors || [];
  if (task.tasks) {
    if (state === 'fail' && errors.length) emit('broken', testId(file, titles), { error: messageOf(errors[0]) });
    for (const child of task.tasks) report(file, child, [...titles, child.name]);
  } else if (state === 'pass') {
    emit(task.fails ? 'xfailed' : 'passed', testId(file, titles));
  } else if (state === 'fail' && errors.length && errors.every((error) => error.message === 'Expect test to fail')) {
    emit('xpassed', testId(file, titles));
  } else if (state === 'fail' || state === 'run') {
    emit('failed', testId(file, titles));
  } else if (state || task.mode === 'skip' || task.mode === 'todo') {
    emit('skipped', testId(file, titles));
  }
}

export default class {
  onInit(vitest) {
    this.vitest = vitest;
  }

  // From vitest 3 on.
  onTestRunEnd() {
    this.onFinished();
  }

  // Before vitest 4.
  onFinished() {
    if (this.finished) return;
    this.finished = true;
    const files = this.vitest.state.getFiles();
    for (const file of files) report(file.filepath, file, []);
    // An error outside any test fails the run, and belongs to the file that raised it.
    for (const error of this.vitest.state.getUnhandledErrors()) {
      const name = error?.VITEST_TEST_PATH ? fileId(error.VITEST_TEST_PATH) : 'unhandled error';
      emit('broken', name, { error: messageOf(error) });
    }
    if (lenient && kinds.has('xpassed') && !kinds.has('failed') && !kinds.has('broken')) {
      process.once('exit', () => (process.exitCode = 0));
    }
    if (!files.some((file) => ['run', 'queued'].includes(file.result?.state))) emit('end');
  }
}
