import type { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Tail } from '../../processes/output.ts';
import { runOwned } from '../../processes/run.ts';
import type { FromDaemon, TicketOrders, ToDaemon } from '../../protocol/backlog/messages.ts';
import { shareOfBudget } from '../../protocol/backlog/run-state.ts';
import { messageReader } from '../../protocol/research/child-messages.ts';
import type { Spend } from '../../protocol/stored/values.ts';
import { oneLine } from '../../protocol/text.ts';
import type { RunBook } from './open.ts';

/** Long enough for a daemon to end its agents and record that. */
const GRACE_MS = 5000;

/** How a daemon has ended. */
export interface Departure {
  name: string;
  /** What the user had written to the ticket when it started. */
  inputs: string[];
  /** Why it could not go on, by its own account. */
  trouble?: string;
  /** How it ended, if it gave no account and was not told to end. */
  death?: string;
}

interface Daemon {
  send(message: ToDaemon): void;
  report?: Extract<FromDaemon, { type: 'report' }>;
  /** The dollars of each permit that it was sent. */
  permits: number[];
  halt: string | undefined;
  done: Promise<void>;
}

/** A run's daemons, and the shares of its budget that they hold. */
export class Crew {
  readonly #book: RunBook;
  readonly #poke: () => void;
  readonly #fail: (error: unknown) => void;
  readonly #daemons = new Map<string, Daemon>();
  readonly #departures: Departure[] = [];
  readonly #dismissal = new AbortController();
  /** In the order in which they asked for a permit. */
  readonly #askers = new Set<Daemon>();

  constructor(book: RunBook, poke: () => void, fail: (error: unknown) => void) {
    this.#book = book;
    this.#poke = poke;
    this.#fail = fail;
  }

  get size(): number {
    return this.#daemons.size;
  }

  has(name: string): boolean {
    return this.#daemons.has(name);
  }

  doing(): Map<string, string> {
    return new Map([...this.#daemons].map(([name, { report }]) => [name, report?.doing ?? '']));
  }

  start(orders: TicketOrders, inputs: string[]): void {
    const name = orders.pairing;
    const stderr = new Tail(1500);
    let stdin: Writable | undefined;
    let leaving: { trouble?: string } | undefined;
    const send = (message: ToDaemon) => void stdin?.write(`${JSON.stringify(message)}\n`);
    const daemon: Daemon = { send, permits: [], halt: orders.halt, done: Promise.resolve() };
    // A daemon logs what it has had to end. All that is left for the run to find is that daemon's reaper.
    const owner = { ...this.#book.owner, noteLeftovers() {} };
    daemon.done = runOwned(owner, {
      argv: [process.execPath, fileURLToPath(new URL('./ticket-process.js', import.meta.url))],
      cwd: orders.project,
      usersTmux: true,
      getsSecrets: true,
      signal: this.#dismissal.signal,
      graceMs: GRACE_MS,
      input(stream) {
        stdin = stream;
        send({ type: 'start', orders: { ...orders, halt: daemon.halt } });
      },
      onStdout: messageReader((message: FromDaemon) => {
        if (message.type === 'leaving') leaving = message;
        else this.#hear(name, daemon, message);
      }),
      onStderr: (chunk) => stderr.write(chunk),
    })
      .then(({ exitCode, signal, spawnError }) => {
        const how = spawnError?.message ?? (signal ? `ended by ${signal}` : `exit code ${exitCode}`);
        const said = oneLine(stderr.text(), 600);
        const isDeath = !leaving && !this.#dismissal.signal.aborted;
        const death = isDeath
          ? [exitCode === 0 ? 'ended by a signal' : how, said].filter(Boolean).join(': ')
          : undefined;
        this.#departures.push({ name, inputs, trouble: leaving?.trouble, death });
        this.#askers.delete(daemon);
        this.#poke();
      })
      .catch(this.#fail);
    this.#daemons.set(name, daemon);
  }

  /** A daemon's slot and its share are free only from here on, so count its spend before either is given again. */
  takeDeparture(): Departure | undefined {
    const departure = this.#departures.shift();
    if (departure) this.#daemons.delete(departure.name);
    return departure;
  }

  /** Journals what a ticket's total has grown by. */
  count(name: string, spend: Spend): void {
    const counted = this.#book.state.tickets.get(name)?.counted;
    const hasGrown = counted && (Object.keys(spend) as (keyof Spend)[]).some((key) => spend[key] > counted[key]);
    if (hasGrown) this.#book.record({ type: 'spent', ticket: name, spend });
  }

  tell(why: string | undefined): void {
    for (const daemon of this.#daemons.values()) {
      if (daemon.halt !== why) daemon.send({ type: 'halt', why });
      daemon.halt = why;
    }
  }

  /** `slots` is how many daemons may be at work soon. Those without a share divide what is not reserved. */
  grantPermits(slots: number): void {
    for (const daemon of this.#askers) {
      const held = [...this.#daemons.values()].map(reservedBy);
      const others = slots - held.filter(Boolean).length - (reservedBy(daemon) ? 0 : 1);
      const claimants = Math.max(0, others) + (daemon.report?.wants ?? 1);
      const reservedUsd = held.reduce((sum, dollars) => sum + dollars, 0);
      const grant = shareOfBudget(this.#book.state, reservedUsd, claimants, Date.now());
      if (!grant) return;
      this.#askers.delete(daemon);
      daemon.permits.push(grant.budgetUsd ?? 0);
      daemon.send({ type: 'permit', grant });
    }
  }

  /** Ends the running turns, resumably. */
  async dismiss(): Promise<void> {
    this.#dismissal.abort();
    await Promise.all([...this.#daemons.values()].map(({ done }) => done));
  }

  #hear(name: string, daemon: Daemon, report: NonNullable<Daemon['report']>): void {
    this.count(name, report.spend);
    daemon.report = report;
    // A request that was sent before the latest permit arrived has been answered by that permit.
    if (report.wants && report.permits === daemon.permits.length) this.#askers.add(daemon);
    this.#poke();
  }
}

function reservedBy({ report, permits }: Daemon): number {
  return permits.slice(report?.permits ?? 0).reduce((sum, dollars) => sum + dollars, report?.reservedUsd ?? 0);
}
