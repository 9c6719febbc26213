import { renameSync, rmSync, statSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { inFolder, readIfPresent, syncFolder, temporaryName, writeAtomic } from '../../notebooks/files.ts';
import { Tail } from '../../processes/output.ts';
import { runOwned } from '../../processes/run.ts';
import { oneLine } from '../../protocol/text.ts';
import { confine } from './confine.ts';
import type { Answer, Job } from './job.ts';
import type { Researcher } from './researcher.ts';
import type { Workplace } from './workplace.ts';

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** What a kind of job works through. A call that would change nothing records nothing, so a replay is silent. */
export function jobContext(place: Workplace, researcher: Researcher): Job {
  const { id, project, dir, workdir, config, record, steering } = place;
  const { state } = record;
  const get = <T>(key: string) => structuredClone(state.values.get(key)) as T | undefined;
  const set = (key: string, value: unknown) => {
    if (!state.values.has(key) || !same(state.values.get(key), value)) record.add([{ type: 'value', key, value }]);
  };
  // Recorded first: a pairing that sees the change must already know whose it is.
  const claim = (...paths: string[]) =>
    record.add([{ type: 'wrote', paths: paths.map((path) => relative(project, path)) }]);

  return {
    id,
    project,
    dir,
    workdir,
    config,
    child: place.permit !== undefined,
    failures: state.failures,
    signal: steering.signal,
    async ask(question) {
      const { text, toolCalls } = (await researcher.put(question, true)) as Answer;
      return { text, toolCalls };
    },
    attempt: (question) => researcher.put(question, false),
    exec: (argv, input) => exec(place, argv, input),
    get,
    set,
    async remember<T>(key: string, work: () => T | Promise<T>) {
      if (!state.values.has(key)) set(key, await work());
      return get(key) as T;
    },
    log(tag, headline, once) {
      if (once === undefined) record.add([], [tag, headline]);
      else if (!state.logged.has(once)) record.add([{ type: 'logged', key: once }], [tag, headline]);
    },
    progress: place.progress,
    cover(given, { replace = false } = {}) {
      const facets = replace ? given : given.filter((facet) => !same(state.facets.get(facet.name), facet));
      const changed = replace ? !same([...state.facets.values()], given) : facets.length > 0;
      if (changed) record.add([{ type: 'covered', facets, replace }]);
    },
    round(round) {
      const index = state.rounds.findIndex(({ key }) => key === round.key);
      if (index !== -1) return index + 1;
      record.add([{ type: 'round', round }]);
      return state.rounds.length;
    },
    outlook(outlook) {
      if (!same(state.outlook, { ...state.outlook, ...outlook })) record.add([{ type: 'outlook', outlook }]);
    },
    write(path, text) {
      const target = confine(project, path);
      if (readIfPresent(target) === text) return;
      // A kill in mid-write leaves the temporary file, which is then the job's too.
      claim(target, temporaryName(target));
      writeAtomic(target, text);
    },
    move(from, to) {
      const [source, target] = [confine(project, from), confine(project, to)];
      claim(source, target);
      inFolder(target, () => renameSync(source, target));
      syncFolder(dirname(target));
    },
    remove(path) {
      const target = confine(project, path);
      if (!statSync(target, { throwIfNoEntry: false })) return;
      claim(target);
      rmSync(target, { force: true });
    },
  };
}

async function exec({ owner, project, config, steering }: Workplace, argv: readonly string[], input: string) {
  const stderr = new Tail(2000);
  const { exitCode, signal, timedOut, spawnError } = await runOwned(owner, {
    argv,
    input,
    cwd: project,
    signal: steering.signal,
    timeoutMs: config.limits.check_time,
    onStderr: (chunk) => stderr.write(chunk),
  });
  steering.signal.throwIfAborted();
  if (spawnError) return `could not be started (${spawnError.code ?? spawnError.message})`;
  if (timedOut) return 'did not finish within limits.check_time';
  if (exitCode === 0) return undefined;
  const said = oneLine(stderr.text(), 400);
  return `${signal ? `was ended by ${signal}` : `exited with code ${exitCode}`}${said && `: ${said}`}`;
}
