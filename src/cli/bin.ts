#!/usr/bin/env node
// This file must parse and run on a Node that the rest cannot, so it has no static import.
const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);

if (major > 22 || (major === 22 && minor >= 19)) {
  import('./main.ts');
} else {
  console.error(`Shelfgate needs Node 22.19 or later, and this is Node ${process.versions.node}.`);
  process.exitCode = 1;
}
