import type { Observer } from '../../daemon/observer.ts';
import { parseLogLine } from '../../protocol/log-line.ts';
import { stateFile } from '../../protocol/pairing/view.ts';
import { print } from './style.ts';

/** Some readers end a line at these too. */
const escapeSeparators = (text: string) =>
  text.replace(/[\u0085\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);

export function printEvent(type: string, fields: object): void {
  print(escapeSeparators(JSON.stringify({ type, time: new Date().toISOString(), ...fields })));
}

/** A running pairing as one JSON object a line. The state machine's own state is not public, so state.json stands for it. */
export function watchAsJson(): Observer {
  let shown = '';
  return (event) => {
    if (event.type === 'log') {
      const { who, tag, headline } = parseLogLine(event.line) ?? {};
      printEvent('log', { who, tag, headline, line: event.line });
    } else if (event.type === 'opened' || event.type === 'state') {
      const status = stateFile(event.state, 'waiting' in event ? event.waiting : undefined);
      const text = JSON.stringify(status);
      if (text !== shown) printEvent('state', { status });
      shown = text;
    } else if (event.type !== 'agent' || event.event.type !== 'progress') printEvent(event.type, event);
  };
}
