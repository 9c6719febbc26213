import { Tail } from '../../processes/output.ts';
import { MAX_ANSWER_BYTES } from '../../protocol/turn.ts';
import type { Adapter } from '../adapter.ts';
import { readLimitNotice } from '../events/limit-notice.ts';
import { TOO_LARGE } from '../report.ts';

/** Any program: the prompt on stdin, the answer on stdout, exit 0 for success. */
export const launch: Adapter = ({ config, prompt }, report) => {
  const stdout = new Tail(MAX_ANSWER_BYTES);
  let bytes = 0;
  report.toolCalls = null;
  return {
    args: config.args,
    input: prompt,
    read(chunk) {
      bytes += chunk.length;
      if (bytes <= MAX_ANSWER_BYTES) stdout.write(chunk);
    },
    end({ exitCode }, stderr) {
      const text = stdout.text();
      const limit = readLimitNotice(text.trim() || stderr, Date.now());
      // Exit 0 means success, so it takes a reset time to doubt it.
      if (limit && (limit.resetAt !== undefined || exitCode)) report.fail(limit);
      else if (exitCode === 0 && bytes > MAX_ANSWER_BYTES) report.fail(TOO_LARGE);
      else if (exitCode === 0) report.answer(text);
    },
  };
};
