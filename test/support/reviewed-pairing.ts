import { brief, createPairing } from './pairing.ts';

/**
 * A pairing whose COMPLETE has a note, and grounds for one of its two criteria without a check. Its executor claims a
 * file that git ignores.
 */
export function reviewedPairing({ reviewer, config = {}, check = 'test -f done.txt', ...more }) {
  const p = createPairing({
    git: true,
    files: { '.gitignore': '*.local\n' },
    brief: brief(`It is done. check: \`${check}\``, 'It reads well.', 'It is kind.'),
    architect: ({ seq, dispatch, complete }) =>
      seq === 1 ? dispatch() : complete('MET 2: short <b>lines</b> in done.txt', 'NOTE: Dates are in UTC.'),
    executor: ({ fs }) => {
      fs.writeFileSync('done.txt', 'done\n');
      fs.writeFileSync('keys.local', 'none\n');
      return 'Done.\nFILES: done.txt, keys.local';
    },
    ...more,
  });
  p.configure({ ...config, reviewer: p.roleConfig('reviewer', reviewer) });
  return p;
}

/** The same architect, held at `audit` before its COMPLETE. */
export const heldArchitect = async ({ seq, hold, dispatch, complete }) => {
  if (seq === 1) return dispatch();
  await hold('audit');
  return complete('MET 2: short <b>lines</b> in done.txt', 'NOTE: Dates are in UTC.');
};

/** `web` answers on its port, and `worker` never starts. */
export const SERVICES = {
  web: {
    run: `"${process.execPath}" -e "http.createServer((_, r) => r.end('hello')).listen(process.env.PORT, 'localhost')"`,
  },
  worker: { run: 'exit 7' },
};
