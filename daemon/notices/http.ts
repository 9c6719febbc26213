import { errorCode, errorMessage } from '../../protocol/errors.ts';

const TIMEOUT_MS = 10_000;
const RETRY_SECONDS = [1, 1, 2, 4, 4, 4, 8, 15, 30];

/** How long to wait after so many failures in a row. */
export function retryMs(failures: number): number {
  return 1000 * (RETRY_SECONDS[Math.min(failures, RETRY_SECONDS.length) - 1] ?? 0);
}

/** Its message is fit for a log: it holds no address, no header and no word of the server's, which could repeat them. */
export class ChannelFailure extends Error {
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }

  /** The server objects to this one message, and may take the next. */
  get isAboutMessage(): boolean {
    return [400, 413, 422].includes(this.status ?? 0);
  }
}

const MEANINGS: Record<number, string> = {
  401: 'it does not accept the token',
  403: 'access is denied',
  404: 'it knows no such address',
  429: 'too many requests',
};

/**
 * Makes one request, and has `read` take the response. It fails if that takes too long, unless `read` asks for more time
 * with `alive`. A redirect is a failure, since following it would drop a POST's body or hand on the token.
 */
export async function request<T>(
  url: string,
  { signal, ...init }: RequestInit & { signal: AbortSignal },
  read: (response: Response, alive: (withinMs: number) => void) => Promise<T>,
): Promise<T> {
  const abort = new AbortController();
  const cancel = () => abort.abort();
  let timer: NodeJS.Timeout | undefined;
  const alive = (withinMs: number) => {
    clearTimeout(timer);
    timer = setTimeout(cancel, withinMs);
  };
  signal.throwIfAborted();
  signal.addEventListener('abort', cancel);
  alive(TIMEOUT_MS);
  try {
    const response = await fetch(url, { ...init, redirect: 'manual', signal: abort.signal });
    const { ok, status } = response;
    if (ok) return await read(response, alive);
    const meaning = status < 400 ? 'it redirects, so give the final address' : MEANINGS[status];
    throw new ChannelFailure(`HTTP ${status}${meaning ? `, ${meaning}` : ''}`, status);
  } catch (error) {
    if (error instanceof ChannelFailure) throw error;
    if (abort.signal.aborted) throw new ChannelFailure('no answer in time');
    const { cause } = error as Error;
    const isPortBarred = errorMessage(cause) === 'bad port';
    throw new ChannelFailure(errorCode(cause) ?? (isPortBarred ? 'HTTP clients bar that port' : 'the request failed'));
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', cancel);
    cancel();
  }
}
