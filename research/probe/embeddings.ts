import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { parseJson } from '../../agents/events/json.ts';
import type { EmbeddingsSettings } from '../../protocol/config/probe.ts';
import { EXIT, errorMessage, LoopdError } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';

/** Gives one vector for each text, in order, all of one length. */
export type Encoder = (texts: string[]) => Promise<ArrayLike<number>[]>;

export interface EndpointOptions extends EmbeddingsSettings {
  signal?: AbortSignal;
  /** For one request. Default: 60 s. */
  timeoutMs?: number;
}

const BATCH = 64;
const RETRY_WAITS_MS = [500, 2000];
const MAX_RETRY_AFTER_MS = 30_000;

const replySchema = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
});

/** An encoder that asks an OpenAI-compatible endpoint. */
export function endpointEncoder({ url, model, api_key_env, signal, timeoutMs = 60_000 }: EndpointOptions): Encoder {
  const address = new URL(url);
  address.pathname = address.pathname.replace(/(?<!\/)\/+$/, '').replace(/(\/embeddings)?$/, '/embeddings');
  const key = api_key_env ? process.env[api_key_env]?.trim() : undefined;
  const failure = (problem: string) =>
    new LoopdError(
      `The embeddings endpoint ${address.origin}${address.pathname} ${oneLine(key ? problem.replaceAll(key, '[key]') : problem, 300)}. ` +
        'Check research.embeddings in loopd.yaml, or remove it to compare by words alone.',
      EXIT.failed,
    );
  if (api_key_env && !key) throw failure(`needs a key, and ${api_key_env} is not set`);
  if (address.username || address.password) throw failure('has a password in its address; use api_key_env');

  const post = async (input: string[]) => {
    const response = await fetch(address, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({ model, input }),
      // The corpus goes to the address that the user named, and nowhere else.
      redirect: 'manual',
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
    });
    return { response, body: await response.text() };
  };

  const encodeBatch = async (input: string[], attempt = 0): Promise<Float32Array[]> => {
    const { response, body } = await post(input).catch((error: Error) => {
      signal?.throwIfAborted();
      if (error.name === 'TimeoutError') throw failure(`did not answer within ${timeoutMs / 1000} s`);
      throw failure(`cannot be reached (${errorMessage(error.cause ?? error)})`);
    });
    const wait = RETRY_WAITS_MS[attempt];
    if (wait && (response.status === 429 || response.status >= 500)) {
      const asked = Number.parseFloat(response.headers.get('retry-after') ?? '') * 1000;
      await sleep(asked >= 0 ? Math.min(asked, MAX_RETRY_AFTER_MS) : wait, undefined, { signal });
      return encodeBatch(input, attempt + 1);
    }
    if (!response.ok) throw failure(`answered ${response.status}: ${body}`);
    const rows = replySchema.safeParse(parseJson(body)).data?.data;
    if (!rows) throw failure(`did not answer with embeddings: ${body}`);
    const byIndex = new Map(rows.map(({ index, embedding }, at) => [index ?? at, embedding]));
    const vectors = input.flatMap((_, at) => (byIndex.has(at) ? [Float32Array.from(byIndex.get(at) ?? [])] : []));
    if (vectors.length !== input.length) throw failure(`gave ${vectors.length} vectors for ${input.length} texts`);
    return vectors;
  };

  let length: number | undefined;
  return async (texts) => {
    const vectors: Float32Array[] = [];
    for (let at = 0; at < texts.length; at += BATCH) vectors.push(...(await encodeBatch(texts.slice(at, at + BATCH))));
    length ??= vectors[0]?.length;
    if (vectors.some((vector) => vector.length !== length)) throw failure('gave vectors of different lengths');
    return vectors;
  };
}
