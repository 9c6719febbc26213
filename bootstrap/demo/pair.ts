import { commitDemoProject, nodeCommand } from './project.ts';

const TEST = `import { parseLine } from './csv.js';

for (const [name, line, expected] of [
  ['plain fields', 'a,b', ['a', 'b']],
  ['a comma inside quotes', '"a,b",c', ['a,b', 'c']],
]) {
  const [found, wanted] = [JSON.stringify(parseLine(line)), JSON.stringify(expected)];
  console.log(found === wanted ? \`ok \${name}\` : \`FAIL \${name}: got \${found}, expected \${wanted}\`);
  if (found !== wanted) process.exitCode = 1;
}
`;

/** Makes `project` a git repository with a failing test and scripted agents, and returns the pairing's flags. */
export function createDemoProject(project: string, paceMs: number): { goal: string; check: string[] } {
  const files = { 'csv.js': "export function parseLine(line) {\n  return line.split(',');\n}\n", 'csv.test.js': TEST };
  commitDemoProject(project, { files, agent: './pair-agent.js', paceMs, subject: 'A CSV reader with a failing test' });
  return { goal: 'Make parseLine in csv.js read quoted fields.', check: [`${nodeCommand()} csv.test.js`] };
}
