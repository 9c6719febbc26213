import { parse, type SyntaxNode } from 'unbash';
import { childrenOf, programAndArguments, programOf } from './syntax.ts';

// Not `wc`: `grep x file | wc -l` is how people count what may not be there.
const PASS_ON = new Set(
  [
    'tail head tee cat sed cut sort uniq tr nl tac rev paste fold fmt column expand unexpand pr col',
    'ts less more most bat batcat pv sponge dos2unix iconv ansi2txt ansifilter strip-ansi',
    'gtail ghead gtee gcat gsed gcut gsort',
    'tap-spec tap-dot tap-nyan faucet pino-pretty xcpretty xcbeautify go-junit-report',
  ].flatMap((names) => names.split(' ')),
);

/** Whether this stage of a pipe passes its input on, and gives no verdict on it. */
export function onlyPassesOn(node: SyntaxNode): boolean {
  if (node.type === 'Command') {
    const [program = '', ...args] = programAndArguments(node);
    if (/^[gmn]?awk$/.test(program)) return !args.some((arg) => /\bexit\b|^-f/.test(arg));
    if (program === 'jq')
      return !args.some((arg) => /^-[a-df-z]*e|^--exit-status|(?<![.\w])(?:halt_)?error\b/i.test(arg));
    return PASS_ON.has(program);
  }
  if (node.type === 'Redirected' || node.type === 'Statement') return onlyPassesOn(node.command);
  if (node.type === 'Subshell' || node.type === 'BraceGroup') return node.body.commands.every(onlyPassesOn);
  return node.type === 'Pipeline' && node.prefixes.length === 0 && node.commands.every(onlyPassesOn);
}

/** `grep -v noise`, which shows the rest. With `-q`, `-c` or the like it is asked a question. */
export function dropsLines(node: SyntaxNode): boolean {
  const [program = '', ...args] = node.type === 'Command' ? programAndArguments(node) : [];
  if (!/^(?:[ef]?grep|rg)$/.test(program)) return false;
  const letters = args.filter((arg) => /^-[a-z]+$/i.test(arg)).join('');
  const asks = /[qclL]/.test(letters) || args.some((arg) => /^--(?:quiet|silent|count|files-)/.test(arg));
  return !asks && (letters.includes('v') || args.includes('--invert-match'));
}

/** Whether it goes on until its reader leaves, as `tail -f log` does. */
export function runsUntilCutOff(node: SyntaxNode): boolean {
  if (node.type === 'While' && node.kind === 'while') {
    if (['true', ':', 'sleep'].includes(programOf(node.clause.commands.at(-1)?.command))) return true;
  } else if (node.type === 'Command') {
    const [program = '', ...args] = programAndArguments(node);
    if (/^(?:ba|da)?sh$/.test(program) && args[0] === '-c') return runsUntilCutOff(parse(args[1] ?? ''));
    const words = [...args, ...node.redirects.map((each) => (each.type === 'Redirect' && each.target?.value) || '')];
    const readsLog = /^(?:g?tail|journalctl)$/.test(program) || args.includes('logs');
    if (readsLog) return args.some((arg) => /^-[a-eg-z\d]*f|^--follow/i.test(arg));
    if (program === 'ping') return !args.some((arg) => arg.startsWith('-c'));
    return program === 'watch' || words.some((word) => /^\/dev\/(?:u?random|zero)$/.test(word));
  }
  return childrenOf(node).some(runsUntilCutOff);
}
