// A vitest reporter. It reads the task tree, which every version keeps in the same form.
import { createRequire } from 'node:module';

const { emit, fileId, testId } = createRequire(import.meta.url)('./session.cjs');

function report(file, task, titles) {
  const state = task.result?.state;
  if (task.tasks) {
    if (state === 'fail' && task.result.errors?.length) emit('broken', testId(file, titles));
    for (const child of task.tasks) report(file, child, [...titles, child.name]);
  } else if (state === 'pass') {
    emit(task.fails ? 'xfailed' : 'passed', testId(file, titles));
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
      emit('broken', error?.VITEST_TEST_PATH ? fileId(error.VITEST_TEST_PATH) : 'unhandled error');
    }
    if (!files.some((file) => ['run', 'queued'].includes(file.result?.state))) emit('end');
  }
}
