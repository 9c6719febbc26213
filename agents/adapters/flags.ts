export function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}

/** A prompt that opens with a slash would run as one of the CLI's own commands. */
export function asPlainPrompt(prompt: string): string {
  return /^\s*\//.test(prompt) ? `Message:\n${prompt}` : prompt;
}

/** The value of the last such flag in `args`. */
export function flagValue(args: readonly string[], name: string): string | undefined {
  const at = args.findLastIndex((arg) => arg === name || arg.startsWith(`${name}=`));
  if (at < 0) return undefined;
  return args[at] === name ? (args[at + 1] ?? '') : args[at]?.slice(name.length + 1);
}
