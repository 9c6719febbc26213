// Runs in the page. It turns the form into YAML; loopd checks everything again when it reads that.
// It is inlined, so it can import only types.
import type { Effect } from '../questions.ts';
import type { FixedFields } from './render.ts';

type Field = HTMLInputElement | HTMLTextAreaElement;

const all = <Found extends HTMLElement>(selector: string) => [...document.querySelectorAll<Found>(selector)];
function one<Found extends HTMLElement>(selector: string, root: ParentNode = document) {
  const found = root.querySelector<Found>(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return found;
}
const byId = (id: string) => one(`#${id}`);
const yamlBox = one<HTMLTextAreaElement>('#yaml');
const fixed: FixedFields = JSON.parse(byId('answer').dataset.fixed ?? '');
const fields = all<Field>('main input, main textarea:not(#yaml)');
const frameworks = all<HTMLInputElement>('input[name=framework]');
const framed = window.parent !== window;
const STRONGEST_FIRST: Effect[] = ['discard', 'revise', 'follow-up'];
const isRound = 'interrogation_page' in fixed.page;

function readGroup(group: HTMLElement) {
  const option = group.querySelector<HTMLInputElement>('input:checked');
  const text = (role: string) => group.querySelector<Field>(`[data-role=${role}]`)?.value.trim() ?? '';
  return { group, option, answer: option ? option.value : text('answer'), note: text('note') };
}

function readForm() {
  const answers = all('[data-question]').map(readGroup);
  const feedback = all('[data-section]')
    .map(readGroup)
    .filter(({ answer }) => answer);
  const groups = [...answers, ...feedback];
  const effects = groups.map(({ option }) => option?.dataset.effect);
  return {
    answers,
    feedback,
    effect: STRONGEST_FIRST.find((strong) => effects.includes(strong)) ?? 'approve',
    ticked: frameworks.filter((box) => box.checked).map((box) => box.value),
    lacking: groups.find(({ option, note }) => option && 'needsNote' in option.dataset && !note),
  };
}

function scalar(value: string | null) {
  if (value === null) return 'null';
  if (/^[a-z][\w ./-]*[\w-]$/.test(value) && !/^(null|true|false|yes|no|on|off)$/i.test(value)) return value;
  // JSON's quoting is YAML's too, apart from a few characters that YAML wants escaped.
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}

function pairs(object: Record<string, string | null | undefined>) {
  return Object.entries(object).flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${scalar(value)}`));
}

function list(key: string, entries: string[][]) {
  const lines = entries.flatMap((entry) => entry.map((line, index) => `${index ? '    ' : '  - '}${line}`));
  return lines.length ? [`${key}:`, ...lines] : [`${key}: []`];
}

function toYaml({ answers, feedback, effect, ticked }: ReturnType<typeof readForm>) {
  const approval_status = effect === 'approve' || effect === 'follow-up' ? 'ready-for-agent-review' : 'not-approved';
  const replies = answers.map(({ group, answer, note }) =>
    pairs({ id: group.dataset.question, question: group.dataset.text, answer, note: note || undefined }),
  );
  const remarks = feedback.map(({ group, answer, note }) =>
    pairs({ section: group.dataset.section, action: answer, feedback: note }),
  );
  const lines = [
    `# Invoke with: ${fixed.command}`,
    ...pairs({ command: fixed.command, ...fixed.page, approval_status }),
    ...list('gate_answers', replies),
    ...list('section_feedback', remarks),
    ...list(
      'selected_frameworks',
      ticked.map((slug) => [scalar(slug)]),
    ),
    ...pairs({ gate_id: fixed.gate_id }),
    'agent_routing:',
    ...pairs(fixed.agent_routing).map((line) => `  ${line}`),
    'format: 1',
  ];
  return `${lines.join('\n')}\n`;
}

function say(text: string, tone: Effect | 'problem') {
  byId('outcome').textContent = text;
  byId('outcome').dataset.tone = tone;
}

function update() {
  const { effect, ticked, answers } = readForm();
  const outcomes = {
    approve: isRound ? 'Your answer ends the interview.' : 'Your answer approves this page.',
    'follow-up': 'Your answer asks for another round.',
    revise: 'Your answer asks for changes.',
    discard: 'Your answer drops this.',
  };
  say(outcomes[effect], effect);
  if (frameworks.length) byId('progress').textContent = `${ticked.length} of ${frameworks.length} frameworks ticked`;
  const areas = answers.filter(({ group }) => group.matches('.coverage'));
  const covered = areas.filter(({ answer }) => answer === 'covered');
  if (areas.length) byId('progress').textContent = `${covered.length} of ${areas.length} areas covered`;
  byId('overruled').hidden = effect !== 'revise' || answers.at(-1)?.answer !== 'approve';
  for (const { group, option, note } of answers) {
    const box = group.querySelector<Field>('[data-role=note]');
    const wanted = option?.dataset.effect !== 'approve' || 'needsNote' in option.dataset;
    if (box) box.hidden = !(wanted || note || box === document.activeElement || group.matches('.decision'));
  }
  // What was compiled no longer says what the form says.
  byId('answer').hidden = true;
}

/** The YAML, or nothing after pointing at what is missing. */
function compile() {
  const form = readForm();
  const complain = (field: HTMLElement, text: string) => {
    field.closest('details')?.setAttribute('open', '');
    field.focus();
    field.scrollIntoView({ block: 'center' });
    say(text, 'problem');
    return '';
  };
  if (form.lacking) {
    return complain(one('[data-role=note]', form.lacking.group), 'Add a note here that says what you have in mind.');
  }
  if (frameworks[0] && form.effect === 'approve' && !form.ticked.length) {
    return complain(frameworks[0], 'Tick at least one framework.');
  }
  yamlBox.value = toYaml(form);
  return yamlBox.value;
}

// Writing implies a choice: feedback asks for a change, and an answer covers an area that was going to be skipped.
function follow({ target }: Event) {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement)) return;
  const group = target.closest<HTMLElement>('[data-section], [data-question]');
  if (!group) return;
  if (target.type === 'radio') group.dataset.chosen = target.value;
  else if (target.value.trim() && 'section' in group.dataset && !readGroup(group).answer) {
    one<HTMLInputElement>('[value=change]', group).checked = true;
  } else if (target.value.trim() && target.dataset.role === 'answer') {
    const area = all('.coverage').find((row) => row.dataset.area === group.dataset.area);
    if (area && !area.dataset.chosen && readGroup(area).answer === 'waived') {
      one<HTMLInputElement>('[value=covered]', area).checked = true;
    }
  }
}

// A draft outlives a reload. A sandboxed frame has no storage, and works without it.
function withStorage(use: (storage: Storage, key: string) => void) {
  try {
    use(localStorage, `loopd:${fixed.gate_id}`);
  } catch {}
}
const stateOf = (field: Field) => (field instanceof HTMLTextAreaElement ? field.value : field.checked);

async function copy(text: string, what: string) {
  try {
    await navigator.clipboard.writeText(text);
    say(`${what} is on your clipboard.`, 'approve');
  } catch {
    yamlBox.value = text;
    yamlBox.select();
    say('The browser would not copy it. It is selected: copy it with your keyboard.', 'problem');
  }
}

const clicks = {
  compile() {
    if (!compile()) return;
    byId('answer').hidden = false;
    byId('copy-command').focus();
    byId('answer').scrollIntoView({ block: 'center' });
  },
  copy: () => copy(compile(), 'The YAML'),
  'copy-command': () => copy(`${fixed.command} <<'LOOPD_ANSWER'\n${compile()}LOOPD_ANSWER\n`, 'The command'),
  download() {
    const href = URL.createObjectURL(new Blob([compile()], { type: 'application/yaml' }));
    Object.assign(document.createElement('a'), { href, download: `${fixed.gate_id}.yaml` }).click();
  },
  submit() {
    const yaml = compile();
    if (!yaml) return;
    window.parent.postMessage({ type: 'loopd:answer', gateId: fixed.gate_id, yaml }, '*');
    say('Sent.', 'approve');
  },
};
for (const [id, click] of Object.entries(clicks)) byId(id).addEventListener('click', click);

one('main').addEventListener('input', (event) => {
  follow(event);
  update();
  withStorage((storage, key) => storage.setItem(key, JSON.stringify(fields.map(stateOf))));
});
window.addEventListener('message', ({ source, data }: MessageEvent<Record<string, unknown> | null>) => {
  if (!framed || source !== window.parent || data?.type !== 'loopd:result') return;
  say(String(data.message), data.ok ? 'approve' : 'problem');
  one<HTMLButtonElement>('#submit').disabled = Boolean(data.ok);
});

withStorage((storage, key) => {
  const draft: unknown[] | null = JSON.parse(storage.getItem(key) ?? 'null');
  if (draft?.length !== fields.length) return;
  for (const [index, field] of fields.entries()) {
    if (field instanceof HTMLTextAreaElement) field.value = String(draft[index]);
    else field.checked = Boolean(draft[index]);
  }
  for (const { group } of readForm().feedback) group.setAttribute('open', '');
});
byId('submit').hidden = !framed;
byId('compile').classList.toggle('quiet', framed);
update();
