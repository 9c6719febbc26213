// Stands for a daemon: `node owner.mjs TOKEN PROGRAM...` runs the program under an owner.
// Its output is copied to the file $COPY_TO.
import { appendFileSync } from 'node:fs';
import { startOwner } from '../../../dist/processes/owner.js';
import { runOwned } from '../../../dist/processes/run.js';

const [token, ...argv] = process.argv.slice(2);
const owner = startOwner(token);
const onStdout = (chunk) => process.env.COPY_TO && appendFileSync(process.env.COPY_TO, chunk);
await runOwned(owner, { argv, cwd: process.cwd(), onStdout });
await owner.close();
