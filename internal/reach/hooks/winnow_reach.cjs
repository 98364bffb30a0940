// Notes which changed files a Node process loads, and whether a changed statement runs. V8's debugger names
// each script before it runs, whatever loaded it; breakpoints go on the changed lines, and are gone after one hit.
'use strict';
const { appendFileSync, readFileSync, realpathSync, statSync } = require('fs'); // tests may mock these later
const path = require('path');
const { fileURLToPath } = require('url');

const settings = JSON.parse(readFileSync(path.join(__dirname, 'node-files.json'), 'utf8'));
const events = path.join(__dirname, 'events');

function attempt(work) {
  try {
    return work();
  } catch {
    return undefined; // what cannot be read is not one of the files, and the tests must go on
  }
}

const emit = (kind, index = -1, detail = '') => attempt(() => appendFileSync(events, `${kind} ${index} ${detail}\0`));
const isKept = (file, side, name) => attempt(() => {
  const kept = path.join(__dirname, `${file.index}.${side}`);
  return statSync(name).size === statSync(kept).size && readFileSync(name).equals(readFileSync(kept));
});
const isFresh = (name) => statSync(name).mtimeMs >= settings.started;
const nameOf = (script) => (script.url.startsWith('file:') ? fileURLToPath(script.url) : script.url.replace(/\?.*/, ''));
const loaded = new Set();
const main = process.argv[1] ?? '';

// Finds the changed file that a source is, and notes one that is its unchanged copy.
function identify(name) {
  for (const file of settings.files) {
    if (path.basename(file.path) !== path.basename(name)) continue;
    if (attempt(() => realpathSync(name)) === file.path || isKept(file, 'new', name)) return file;
    if (isKept(file, 'old', name) && statSync(name).size > 20) emit('copy', file.index, name);
  }
  return undefined;
}

function sourceMap({ sourceMapURL }, name) {
  if (sourceMapURL.startsWith('data:')) {
    return { folder: path.dirname(name), map: JSON.parse(Buffer.from(sourceMapURL.slice(sourceMapURL.indexOf(',') + 1), 'base64')) };
  }
  const file = path.resolve(path.dirname(name), sourceMapURL);
  return { folder: path.dirname(file), map: JSON.parse(readFileSync(file, 'utf8')) };
}

function watch(session) {
  const post = (method, params) => {
    let answer;
    session.post(method, params, (_, result) => (answer = result)); // on this thread, the answer comes at once
    return answer;
  };
  const breakpoints = new Map();
  const open = new Set(settings.files);
  let indexing = true; // jest reads every file before it loads the code that runs tests

  // A changed line on which nothing can stop, such as a function's first, counts as the next one that has a stop.
  function mark(file, scriptId, lineOf) {
    emit('loaded', file.index);
    const stops = [];
    for (let start = { scriptId, lineNumber: 0 }; open.has(file); ) {
      const { locations } = post('Debugger.getPossibleBreakpoints', { start });
      stops.push(...locations.map((location) => ({ location, line: lineOf(location) })));
      if (locations.length < 1000) break; // the most in one answer
      start = { ...locations.at(-1), columnNumber: locations.at(-1).columnNumber + 1 };
    }
    const stopping = [...new Set(stops.map((stop) => stop.line).filter(Boolean))].sort((a, b) => a - b);
    const wanted = new Set(file.lines.map((line) => stopping.find((other) => other >= line)));
    for (const { location, line } of stops) {
      if (line && wanted.has(line)) breakpoints.set(post('Debugger.setBreakpoint', { location })?.breakpointId, file);
    }
  }

  function parsed(script) {
    const name = nameOf(script);
    if (!path.isAbsolute(name)) return;
    if (indexing && name.includes('/jest-circus/')) {
      indexing = false;
      appendFileSync(path.join(__dirname, 'indexed'), '.');
    }
    const own = identify(name);
    const installed = name.includes('/node_modules/');
    if (own) loaded.add(name);
    else if (!installed && !script.sourceMapURL && name.startsWith(settings.root) && isFresh(name)) emit('generated');
    // An inline map is a test runner's own, and leads back to the script itself.
    const built = !own && !installed && script.sourceMapURL && (!script.sourceMapURL.startsWith('data:') || isFresh(name));
    const source = (own || built) && script.sourceMapURL && attempt(() => sourceMap(script, name));
    if (!source) return void (own && mark(own, script.scriptId, (location) => location.lineNumber + 1));
    let mapped;
    for (const entry of source.map.sources) {
      const file = own ?? identify(path.resolve(source.folder, source.map.sourceRoot || '', entry));
      if (!file || (own && source.map.sources.length > 1 && path.basename(entry) !== path.basename(name))) continue;
      if (!own && !isFresh(name)) emit('copy', file.index, name);
      else {
        mapped ??= new (require('module').SourceMap)(source.map);
        mark(file, script.scriptId, ({ lineNumber, columnNumber }) => {
          const found = mapped.findEntry(lineNumber, columnNumber);
          return found.generatedLine === lineNumber && found.originalSource?.endsWith(entry) && found.originalLine + 1;
        });
      }
    }
  }

  session.on('Debugger.scriptParsed', ({ params }) => attempt(() => parsed(params)));
  session.on('Debugger.paused', ({ params }) => {
    for (const file of (params.hitBreakpoints ?? []).map((id) => breakpoints.get(id))) {
      if (open.delete(file)) emit('executed', file.index);
    }
    for (const [breakpointId, file] of breakpoints) {
      if (!open.has(file) && breakpoints.delete(breakpointId)) post('Debugger.removeBreakpoint', { breakpointId });
    }
    post(open.size ? 'Debugger.resume' : 'Debugger.disable');
  });
  post('Debugger.enable', { maxScriptsCacheSize: 0 });
}

// Notes, for usage.go, what each test file loads. Runners give each a context or a worker of its own.
function record(session) {
  const { threadId } = require('worker_threads');
  session.on('Debugger.scriptParsed', ({ params }) => attempt(() => {
    const name = nameOf(params);
    if (!name.startsWith(settings.root + '/') || name.includes('/node_modules/')) return;
    const context = `${process.pid}.${threadId}.${params.executionContextId}`;
    const relative = path.relative(settings.root, name);
    for (const kind of ['begin', 'end']) emit(kind, -1, `${context} ${relative}`); // any may be the test file
    const file = identify(name);
    if (file) for (const kind of ['marked', 'load']) emit(kind, file.index, `${context} 0`);
  }));
  session.post('Debugger.enable', { maxScriptsCacheSize: 0 });
}

function watchExit() {
  const { exit } = process;
  process.exit = function (...args) {
    const caller = String(new Error().stack).split('\n').find((line) => [...loaded].some((name) => line.includes(name + ':')));
    if (caller && !args[0] && !loaded.has(main)) emit('exit', -1, `${main}\t${caller.replace(/^.*?(\/.*:\d+):\d+\)?$/, '$1')}`);
    return exit.apply(this, args);
  };
}

function noteLibraries() {
  for (const name of new Set(readFileSync('/proc/self/maps', 'utf8').match(/\/.*\.node$/gm))) {
    emit('library', -1, `${Math.round(statSync(name).mtimeMs)} ${name}`);
  }
}

attempt(() => {
  if (/\/(npm|npx|yarn|pnpm)(-cli)?(\.c?js)?$/.test(main)) return;
  if (settings.native) process.on('exit', () => attempt(noteLibraries));
  const seen = readFileSync(events, 'latin1');
  watchExit();
  for (const file of settings.files) loaded.add(file.path);
  if (settings.files.every((file) => seen.includes(`executed ${file.index} `))) return;
  const session = new (require('inspector').Session)();
  session.connect();
  (settings.record ? record : watch)(session);
  emit('node');
});
