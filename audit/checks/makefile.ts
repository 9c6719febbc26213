export interface Makefile {
  /** The targets of the first rule. */
  defaults: string[];
  target(name: string): { needs: string[]; recipe: string } | undefined;
}

/** Once its variables have made a recipe this much longer, the rest stay as they are. */
const MOST_EXPANSION = 100_000;

/** Reads the rules of a Makefile or a justfile. */
export function parseMakefile(text: string): Makefile {
  const variables = new Map<string, string>();
  const rules = new Map<string, { needs: string[]; recipe: string[] }[]>();
  let defaults: string[] | undefined;
  let recipe: string[] | undefined;
  for (const line of text.split(/\r?\n/)) {
    if (/^(?:[\t ]|$)/.test(line)) {
      recipe?.push(line);
      continue;
    }
    recipe = undefined;
    const [, variable, value = ''] = /^(\w+)\s*[:?]?=\s*(.*)/.exec(line) ?? [];
    if (variable && !variables.has(variable)) variables.set(variable, value);
    const [, targets, rest = ''] = /^([^\s#.:=][^:=]*):(?!:?=)(.*)/.exec(line) ?? [];
    if (!targets) continue;
    const [needs = '', ...inline] = rest.split(';');
    recipe = [inline.join(';')];
    const rule = { needs: needs.match(/\S+/g) ?? [], recipe };
    const names = targets.trim().split(/\s+/);
    defaults ??= names;
    for (const name of new Set(names)) {
      if (!rules.has(name)) rules.set(name, []);
      rules.get(name)?.push(rule);
    }
  }
  return {
    defaults: defaults ?? [],
    target(name) {
      const own = rules.get(name);
      if (!own) return undefined;
      const commands = own.map((rule) => rule.recipe.join('\n').trim()).join('\n');
      return { needs: own.flatMap((rule) => rule.needs), recipe: expand(commands, variables) };
    },
  };
}

/** Puts in the values of the variables, one level deep. */
function expand(recipe: string, variables: ReadonlyMap<string, string>): string {
  let added = 0;
  return recipe.replace(/\$[({](\w+)[)}]/g, (whole, name: string) => {
    const value = name === 'MAKE' ? 'make' : (variables.get(name) ?? whole);
    added += value.length;
    return added > MOST_EXPANSION ? whole : value;
  });
}
