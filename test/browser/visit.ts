import { openDashboard } from '../support/dashboard.ts';

/** Returns a function that opens a project's dashboard in a new page of this browser. */
export function visitor({ newPage }) {
  return async function visit(project, env, options = {}) {
    const dashboard = await openDashboard(project, env);
    const page = await newPage(options);
    page.setDefaultTimeout(90_000);
    page.on('request', (request) => {
      if (!request.url().startsWith(`${dashboard.url.origin}/`)) page.problems.push(request.url());
    });
    await page.goto(dashboard.url.href);
    const press = (name) => page.getByRole('button', { name, exact: true }).click();
    const sees = (text) => page.locator('main').getByText(text).first().waitFor();
    return { ...dashboard, page, press, sees };
  };
}
