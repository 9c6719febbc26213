import type { AddOptions } from '../add.ts';
import { commitDemoProject, nodeCommand } from './project.ts';

const TEST = `const cases = {
  total: async () => (await import('./cart.js')).total([{ price: 2 }, { price: 3 }]) === 5,
  discount: async () => (await import('./cart.js')).discounted([{ price: 10 }], 20) === 8,
  count: async () => (await import('./cart.js')).count([{}, {}]) === 2,
  money: async () => (await import('./money.js')).format(5) === '€5.00',
};
const name = process.argv[2];
const passes = await cases[name]().catch(() => false);
console.log(passes ? \`ok \${name}\` : \`FAIL \${name}\`);
process.exitCode = passes ? 0 : 1;
`;

/** Makes `project` a small shop with scripted agents, and returns its tickets. */
export function createBacklogProject(project: string, paceMs: number): AddOptions[] {
  const files = { 'cart.js': '// What a shopping cart can do.\n', 'test.js': TEST };
  commitDemoProject(project, { files, agent: './backlog-agent.js', paceMs, subject: 'A shop with an empty cart' });
  const ticket = (name: string, goal: string, after?: string): AddOptions => ({
    name,
    goal,
    check: [`${nodeCommand()} test.js ${name}`],
    after: after ? [after] : [],
  });
  return [
    ticket('total', 'Add up the prices in a cart.'),
    ticket('count', 'Count the items in a cart.'),
    ticket('money', 'Format an amount of money.'),
    ticket('discount', 'Take a percentage off the total.', 'total'),
  ];
}
