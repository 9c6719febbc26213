import { basename } from 'node:path';
import type { Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { errorMessage } from '../../protocol/errors.ts';
import type { Adapter } from '../adapter.ts';
import { classify, failure } from '../events/failures.ts';
import { fields, text } from '../events/json.ts';
import { JsonLines } from '../events/lines.ts';
import { AUTH_REQUIRED, Session } from './acp-session.ts';
import { readerEnvironment } from './opencode-reader.ts';

const OPENCODE = /^opencode(-ai)?(@|\.exe$|$)/;

/** Any agent that speaks the Agent Client Protocol on its stdin and stdout. */
export const launch: Adapter = (request, report, { env }) => {
  const { rights, config } = request;
  // Left to itself, opencode asks about nothing.
  const isOpencode = [...(config.command ?? []), ...config.args].some((word) => OPENCODE.test(basename(word)));
  // Not the SDK's own framing, which ends the connection on a long line and answers stray output with errors.
  const incoming = new TransformStream<acp.AnyMessage, acp.AnyMessage>();
  const writer = incoming.writable.getWriter();
  const lines = new JsonLines((message) => {
    if (message.jsonrpc) writer.write(message as acp.AnyMessage).catch(() => {});
  });
  let ended = false;
  let conversation: Promise<void> | undefined;

  async function talk(stdin: Writable): Promise<void> {
    const writable = new WritableStream({ write: (message) => void stdin.write(`${JSON.stringify(message)}\n`) });
    try {
      await new Session(request, report).run({ readable: incoming.readable, writable });
    } catch (error) {
      // An agent that died is told by its exit and its stderr.
      if (ended && !(error instanceof acp.RequestError)) return;
      const { code, data } = fields(error);
      const cause = `${errorMessage(error).replace(/^Internal error:? ?/, '')} ${text(fields(data).details)}`;
      report.fail(
        failure('acp', code === AUTH_REQUIRED ? 'auth' : classify(cause), cause.trim() || errorMessage(error)),
      );
    } finally {
      stdin.end();
    }
  }

  return {
    args: config.args,
    env: isOpencode && rights.kind === 'read-only' ? readerEnvironment(request, report, env, 'ask') : {},
    input(stdin) {
      conversation = talk(stdin);
    },
    lingerMs: 1000,
    read: (chunk) => lines.write(chunk),
    async end() {
      lines.flush();
      await new Promise(setImmediate);
      ended = true;
      writer.close().catch(() => {});
      await conversation;
    },
  };
};
