// One run of a test runner, written as the events that events.go reads.
'use strict';
const fs = require('fs');
const path = require('path');

const hooks = path.dirname(__dirname);
const { root, only, lenient } = JSON.parse(fs.readFileSync(path.join(hooks, 'settings.json'), 'utf8'));
const realRoot = fs.realpathSync(root || '.');
const { appendFileSync } = fs; // tests may mock it later
const separator = ' > ';

function emit(kind, id, details) {
  const event = { run: process.pid, kind, id, once: true, ...details };
  appendFileSync(path.join(hooks, 'events.jsonl'), JSON.stringify(event) + '\n');
}

// Hides the hooks from the runner's workers, and from any runner that its tests start.
function begin(runner) {
  const folder = process.env.WINNOW_CAPTURE || hooks;
  delete process.env.WINNOW_CAPTURE;
  if (process.env.PATH) process.env.PATH = process.env.PATH.split(':').filter((dir) => !dir.startsWith(folder + '/')).join(':');
  const preload = `--require ${JSON.stringify(path.join(folder, 'node', 'preload.cjs'))}`;
  // Its workers must still say which changed files they load.
  const watching = Object.keys(require.cache).some((name) => name.endsWith('/winnow_reach.cjs'));
  const options = (process.env.NODE_OPTIONS || '').split(preload).join(watching ? preload : '').trim();
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  emit('begin', '', { runner });
}

function fileId(file) {
  const inside = path.relative(realRoot, file);
  return inside.startsWith('..') && root ? path.relative(root, file) : inside;
}

function testId(file, titles) {
  return titles.length ? `${fileId(file)}::${titles.join(separator)}` : fileId(file);
}

const messageOf = (error) => String(error?.message || error?.stack || error || '').slice(0, 4000);
const escape = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
const loosen = (pattern) => pattern.replace(/<(address|time|temp|#\d+)>/g, '.*');
const distinct = (items) => [...new Set(items)];

// The wanted tests as absolute files and a pattern for their last titles, or null for all tests.
function selection() {
  if (!only.length) return null;
  const titles = only.map((id) => id.slice(id.indexOf('::') + 2).split(separator).pop());
  const patterns = distinct(titles).map((title) => loosen(escape(title.split('<root>').join(root))));
  return {
    files: distinct(only.map((id) => path.resolve(realRoot, id.split('::')[0]))),
    pattern: `(?:^| )(?:${patterns.join('|')})$`,
  };
}

module.exports = { begin, emit, escape, fileId, lenient, messageOf, selection, testId };
