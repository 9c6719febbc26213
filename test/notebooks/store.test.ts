import * as fs from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { Journal, journalPath } from '../../notebooks/journal.ts';
import { encodeLine } from '../../notebooks/journal-format.ts';
import { mirrorPath } from '../../notebooks/mirror.ts';
import { Store } from '../../notebooks/store.ts';
import { scratch } from '../support/scratch.ts';

let [project, dir, journal, mirror, log] = ['', '', '', '', ''];
const read = (path) => fs.readFileSync(path, 'utf8');
const rewrite = (path, change) => fs.writeFileSync(path, change(read(path)));
const editLines = (change) => (text) => change(text.split('\n')).join('\n');
const entry = (fact) => ({ at: 0, facts: [fact], log: [`line ${fact}`] });

beforeEach(() => {
  project = scratch();
  vi.stubEnv('XDG_STATE_HOME', scratch());
  dir = join(project, '.loopd/p');
  [journal, mirror, log] = [journalPath(dir), mirrorPath(dir), join(dir, 'log.md')];
  return () => vi.unstubAllEnvs();
});

function open() {
  const facts = [];
  const store = new Store({ project, dir, kind: 'pairing', replay: (found) => facts.push(...found.facts) });
  return { store, facts };
}

/** A store that holds a, b and c. Leaving it open is what a crash does. */
function filled() {
  const { store } = open();
  for (const fact of 'abc') store.append(entry(fact));
  return store;
}

const DAMAGE = {
  'an edited line': [(text) => text.replace('["b"]', '["x"]'), 3],
  'a lost line': [editLines((lines) => lines.toSpliced(2, 1)), 3],
  'a repeated line': [editLines((lines) => lines.toSpliced(2, 0, lines[1])), 3],
  'zeros in the middle': [editLines((lines) => lines.with(1, '\0'.repeat(40))), 2],
  'CRLF line ends': [(text) => text.replaceAll('\n', '\r\n'), 1],
};

describe('after a clean exit', () => {
  test('a last line that is torn anywhere is dropped', () => {
    filled().close();
    const whole = read(journal);
    for (let end = whole.lastIndexOf('\n', whole.length - 2) + 2; end < whole.length; end += 3) {
      fs.writeFileSync(journal, whole.slice(0, end));
      const { store, facts } = open();
      store.append(entry('d'));
      store.close();
      const kept = end === whole.length - 1 ? 'abc' : 'ab';
      expect(facts.join('')).toBe(kept);
      expect(read(log).includes('dropped the torn last line')).toBe(kept === 'ab');
      const again = open();
      again.store.close();
      expect(again.facts.join('')).toBe(`${kept}d`);
    }
  });

  test.each(Object.keys(DAMAGE))('%s is refused by its number, and nothing is written', (name) => {
    const [damage, line] = DAMAGE[name];
    filled().close();
    rewrite(journal, damage);
    const before = [read(journal), read(log), fs.readdirSync(dir)];
    expect(open).toThrow(`damaged at line ${line},`);
    expect([read(journal), read(log), fs.readdirSync(dir)]).toEqual(before);
    expect(fs.existsSync(mirror)).toBe(false);
  });

  test('a newer format is refused, even with another checksum', () => {
    fs.mkdirSync(dir, { recursive: true });
    for (const header of [encodeLine(1, { format: 2, kind: 'pairing' }), '{"format": 2}\n']) {
      fs.writeFileSync(journal, header);
      expect(open).toThrow(/has format 2.*Upgrade loopd/);
      expect(read(journal)).toBe(String(header));
    }
  });

  test('a log that lost one line is rebuilt, and says so', () => {
    filled().close();
    rewrite(log, (text) => text.replace('line c\n', ''));
    open();
    expect(read(log)).toMatch(/^line a\nline b\nline c\n.*\[repair\].*log\.md.*\n$/);
  });
});

describe('after a crash', () => {
  test.each(Object.keys(DAMAGE))('the mirror mends %s, and the damaged copy is kept', (name) => {
    filled();
    rewrite(journal, DAMAGE[name][0]);
    const damaged = read(journal);
    expect(open().facts.join('')).toBe('abc');
    expect(read(join(dir, /the changed one is (\S+)\)/.exec(read(log))[1]))).toBe(damaged);
  });

  test.each([
    ['is empty', () => ''],
    ['lacks its last lines', editLines((lines) => [...lines.slice(0, 2), ''])],
    ['ends in zeros', editLines((lines) => [...lines.slice(0, 2), '\0'.repeat(500)])],
    ['has zeros in the middle', DAMAGE['zeros in the middle'][0]],
  ])('a mirror that %s after a power cut costs no line', (_, damage) => {
    filled();
    rewrite(mirror, damage);
    expect(open().facts.join('')).toBe('abc');
    expect(read(log)).toBe('line a\nline b\nline c\n');
  });

  test('with both copies damaged, moving the journal aside is still a way out', () => {
    filled();
    for (const path of [journal, mirror]) rewrite(path, DAMAGE['an edited line'][0]);
    expect(open).toThrow('move it aside');
    fs.renameSync(journal, `${journal}.bad`);
    expect(open().facts).toEqual([]);
  });

  test('temporary files of dead processes go, and those of live ones stay', () => {
    filled();
    const [dead, live] = [2 ** 22 + 1, process.ppid].map((pid) => join(dir, `.state.json.${pid}.tmp`));
    for (const path of [dead, live]) fs.writeFileSync(path, '');
    open();
    expect([dead, live].map(fs.existsSync)).toEqual([false, true]);
  });
});

describe('while it is open', () => {
  const asFolder = (path) => {
    fs.rmSync(path);
    fs.mkdirSync(path);
  };
  const sameSizeAndTime = () => {
    const { mtimeMs, ctimeMs } = fs.statSync(journal);
    do {
      rewrite(journal, DAMAGE['an edited line'][0]);
      fs.utimesSync(journal, mtimeMs / 1000, mtimeMs / 1000);
    } while (fs.statSync(journal).ctimeMs === ctimeMs);
  };

  test.each([
    ['the journal is emptied', () => fs.writeFileSync(journal, '')],
    ['the journal gets a forged line', () => fs.appendFileSync(journal, encodeLine(5, entry('x')))],
    ['the journal is edited, with its size and time kept', sameSizeAndTime],
    ['the journal becomes a folder', () => asFolder(journal)],
    ['the log becomes a folder', () => asFolder(log)],
    ['the mirror becomes a folder', () => asFolder(mirror)],
    ['the state folder is removed', () => fs.rmSync(process.env.XDG_STATE_HOME, { recursive: true })],
    ['.loopd is removed', () => fs.rmSync(join(project, '.loopd'), { recursive: true })],
  ])('nothing is lost if %s', (_, damage) => {
    const store = filled();
    damage();
    store.append(entry('d'));
    store.close();
    expect(open().facts.join('')).toBe('abcd');
    expect(
      read(log)
        .match(/^line ./gm)
        .join(),
    ).toBe('line a,line b,line c,line d');
  });

  test('a journal that goes just before an append is not replaced by that one line', () => {
    const direct = new Journal(dir, 'pairing', () => {});
    direct.append(entry('a'));
    fs.rmSync(journal);
    direct.append(entry('b'));
    expect(direct.heal()).toEqual([expect.stringContaining('removed')]);
    direct.dropMirror();
    expect(open().facts.join('')).toBe('ab');
  });

  test('after one failed write it records nothing more, even if the cause goes', () => {
    let failing = true;
    const onLog = () => {
      if (failing) throw new Error('the disk is full');
    };
    const store = new Store({ project, dir, kind: 'pairing', replay() {}, onLog });
    expect(() => store.append(entry('a'))).toThrow('the disk is full');
    failing = false;
    expect(() => store.append(entry('b'))).toThrow('the disk is full');
    expect(open().facts).toEqual(['a']);
  });
});
