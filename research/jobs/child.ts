// The program that a daemon starts for each job that its pairing orders.

import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Config } from '../../protocol/config/schema.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { type FromChild, messageReader, type ToChild } from '../../protocol/research/child-messages.ts';
import type { Grant } from '../../protocol/stored/values.ts';
import { findKind } from './kinds.ts';
import { JobBusy } from './open.ts';
import { runJob } from './run.ts';
import type { Permit } from './workplace.ts';

const stop = new AbortController();
const retries = new EventEmitter<{ retry: [Config] }>();
let onGrant: (grant: Grant) => void = () => {};
const tell = (message: FromChild) => void process.stdout.write(`${JSON.stringify(message)}\n`);

const leave = () => stop.abort("its pairing's stop");
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, leave);
process.stdout.on('error', leave);
process.stdin.on('end', leave).on(
  'data',
  messageReader<ToChild>((message) => {
    if (message.type === 'permit') onGrant(message.grant);
    else if (message.type === 'retry') retries.emit('retry', message.config);
    else void work(message).finally(() => process.stdin.destroy());
  }),
);

async function work({
  project,
  kind: name,
  topic,
  config,
  parent,
  liftedAt,
}: ToChild & { type: 'start' }): Promise<void> {
  let id = '';
  try {
    const kind = await findKind(name, project);
    const params = kind.fromTopic(topic, project, parent.workdir);
    // The same order always leads to the same job, so a daemon that died before learning the id loses nothing.
    id =
      kind.identity?.(params) ?? `${kind.name}-${createHash('sha256').update(parent.order).digest('hex').slice(0, 8)}`;
    const onRecord = () => tell({ type: 'recorded', id });
    await runJob({
      project,
      id,
      kind,
      params,
      signal: stop.signal,
      child: { config, parent, permit, retries, liftedAt },
      onRecord,
    });
    onRecord();
  } catch (error) {
    if (!(error instanceof LoopdError)) throw error;
    tell(error instanceof JobBusy ? { type: 'busy', id } : { type: 'refused', message: error.message });
  }
}

function permit(turns: number, signal: AbortSignal): ReturnType<Permit> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const giveUp = () => reject(signal.reason);
    signal.addEventListener('abort', giveUp, { once: true });
    onGrant = (grant) => {
      signal.removeEventListener('abort', giveUp);
      resolve(grant);
    };
    tell({ type: 'wake', turns });
  });
}
