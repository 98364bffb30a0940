// Loaded by every Node process of the command. A line for each runner's hook is appended.
'use strict';
const fs = require('fs');
const path = require('path');

const hooks = path.dirname(__dirname);

function wanted() {
  try {
    return fs.realpathSync(process.env.WINNOW_CAPTURE) === hooks;
  } catch {
    return false;
  }
}

const reach = process.env.WINNOW_REACH && path.join(path.dirname(process.env.WINNOW_REACH), 'winnow_reach.cjs');
if (reach && fs.existsSync(reach)) require(reach);

if (wanted()) {
  // The shim takes itself off PATH, but the scripts that npm runs need it.
  const shim = path.join(process.env.WINNOW_CAPTURE, 'bin', 'node');
  if (process.env.PATH && fs.existsSync(shim)) process.env.PATH = shim + path.delimiter + process.env.PATH;
}
