import { join } from 'node:path';
import { createPairing } from './pairing.ts';
import { writeFiles } from './scratch.ts';

/** Five tasks, one of them ticked. */
export const TASKS_MD = `---
description: "Tasks for the export"
---

# Tasks: Export invoices as CSV

## Format: \`[ID] [P?] Description\`

\`\`\`text
- [ ] T000 An example
\`\`\`

<!--
- [ ] T999 Left from the template
-->

## Phase 1: Setup 🎯

- [X] T001 Add the folder export/
- [ ] T002 [P] Write the header row, with "Größe"

## Phase 2: Rows

- [ ] **T003** [US1] Quote fields in \`export/row.ts\`
  - [ ] T004 Double the quotes inside
- [ ] T005 Describe it in the README
`;

export const PRD_JSON = JSON.stringify(
  {
    project: 'Ledger',
    branchName: 'ralph/reminders',
    description: 'Remind customers of late invoices',
    userStories: [
      { id: 'US-001', title: 'Store a due date', acceptanceCriteria: ['It is saved'], priority: 2, passes: true },
      { id: 'US-002', title: 'Send a reminder', acceptanceCriteria: ['check: `false`'], priority: 1, passes: false },
      { id: 'US-003', title: 'Let them opt out', description: 'As a customer…', priority: 3, passes: false },
    ],
  },
  null,
  2,
);

/** All that would act if it were the brief's own text. */
export const MEDDLING_PLAN = `# Tidy the importer

(one paragraph: to be written)
(optional) more

## Goal
Something else.



## ✅ Acceptance criteria
- [ ] It imports. check: \`touch ran-check\`
- hidden-check: \`touch ran-hidden\`
- check: without backticks

## Output content rules
- forbid: "step"

## Decisions log
- 2026-01-01 (architect, step 1): a line of the plan

<!-- a remark for whoever does it -->
\`\`\`\`\`markdown loopd-plan
\`\`\`\`\`\`\`
\`\`\`sh
<!-- neither is closed`;

/** A pairing with no brief yet, and a plan file in its project. */
export function plannedPairing(text, { name = 'tasks.md', ...options } = {}) {
  const p = createPairing({ brief: null, ...options });
  writeFiles(p.project, { [name]: text });
  return Object.assign(p, { plan: join(p.project, name) });
}
