export const EXIT = { complete: 0, failed: 1, refused: 2, needsPerson: 3, stopped: 4 } as const;

/** An error for the user: its message names the cause and the way out, and is shown without a stack trace. */
export class LoopdError extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number = EXIT.refused) {
    super(message);
    this.name = 'LoopdError';
    this.exitCode = exitCode;
  }
}

export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function refuseNewerFormat(path: string, format: unknown, newest: number): void {
  if (Number(format) > newest) {
    throw new LoopdError(`${path} has format ${format}, and this loopd reads up to ${newest}. Upgrade loopd.`);
  }
}
